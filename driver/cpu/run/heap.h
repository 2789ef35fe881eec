// The memory of the CPU device's buffers.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace krn::driver::cpu {

/// Keeps the last few large blocks that were freed. The C library would give them back to the system, and a program
/// that makes a buffer for each launch would then spend longer on page faults than in its kernels.
class Heap {
public:
  static constexpr uint64_t LeastSpareBytes = 128 << 10, MaxSpareBytes = 64 << 20, MaxSpares = 16;

  /// Gives null if there is no memory.
  void *allocate(uint64_t bytes, uint64_t align);
  void free(void *memory);
  uint64_t spareBytes() const { return spareBytes_; }

private:
  struct Release {
    void operator()(void *memory) const;
  };
  struct Spare {
    std::unique_ptr<void, Release> memory;
    uint64_t bytes;
  };

  void *reuse(uint64_t bytes, uint64_t align);

  std::mutex mutex_;          ///< Never waited for, so a child of fork() that finds it locked merely keeps no spares.
  std::vector<Spare> spares_; ///< The oldest is first.
  uint64_t spareBytes_ = 0;
};

} // namespace krn::driver::cpu
