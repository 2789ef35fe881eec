// The threads that share out a launch, a copy or a fill.
#pragma once

#include "driver/cpu/run/cores.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace krn::driver::cpu {

/// Each thread owns a contiguous share of a job, so that it meets the same data from launch to launch, and steals
/// from the others when its own is done. The caller takes part, and waits only for workers that have joined in: a
/// short job is over before any does.
class ThreadPool {
public:
  /// Does the units from `begin` up to `end`. `thread` is below size(), and 0 for the caller. Must not throw.
  using Work = llvm::function_ref<void(unsigned thread, uint64_t begin, uint64_t end)>;

  /// The caller counts as one of the threads. The workers start with the first job that needs them.
  explicit ThreadPool(Cores cores = Cores::ofProcess()) : cores_(std::move(cores)), shares_(cores_.threads) {}
  ~ThreadPool();

  const Cores &cores() const { return cores_; }
  unsigned size() const { return shares_.size(); }
  /// Returns when all units are done. While another thread's job has the workers, the caller works alone.
  void run(uint64_t units, Work work);

private:
  struct alignas(64) Share {
    std::atomic<uint64_t> next;
    uint64_t end;
  };

  void share(uint64_t begin, uint64_t end, Work work);
  void startWorkers();
  void serve(unsigned thread);
  uint32_t awaitJob(uint32_t seen, std::chrono::nanoseconds interval, std::chrono::steady_clock::time_point &nextOffer);
  void takePart(unsigned thread);

  Cores cores_;
  std::vector<Share> shares_;
  std::vector<std::thread> workers_;
  std::mutex owner_; ///< Held for the length of a job.
  bool hasStarted_ = false;
  Work work_;
  uint64_t smallestBite_ = 1;
  alignas(64) std::atomic<uint32_t> job_ = 0; ///< Counts up; odd while a job is open for workers to join.
  alignas(64) std::atomic<uint32_t> joined_ = 0;
  std::atomic<uint32_t> sleeping_ = 0;
  std::atomic<uint32_t> jobsAlone_ = 0; ///< Roughly how many have begun since a worker last joined one.
  std::atomic<bool> isStopping_ = false;
};

} // namespace krn::driver::cpu
