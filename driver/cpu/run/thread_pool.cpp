// A persistent pool whose workers spin briefly and then sleep.
#include "driver/cpu/run/thread_pool.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <csignal>
#include <system_error>

namespace krn::driver::cpu {
namespace {

using namespace std::chrono_literals;

constexpr auto SpinTime = 200us;
/// A job shorter than this is done sooner by its caller alone than by handing cache lines around.
constexpr auto JoinDelay = 1us;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Whether `isDone` came true in time.
template <class Predicate>
bool spin(std::chrono::nanoseconds time, Predicate isDone) {
  if (isDone())
    return true;
  for (auto deadline = std::chrono::steady_clock::now() + time; std::chrono::steady_clock::now() < deadline;) {
    for (int count = 0; count < 8; ++count)
      relax();
    if (isDone())
      return true;
  }
  return false;
}

// Not std::atomic::wait: libstdc++ 12's can lose a wake-up (GCC bug 106183).
void sleepWhileEqual(std::atomic<uint32_t> &word, uint32_t value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}
void wakeAll(std::atomic<uint32_t> &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

constexpr uint32_t CallerSleeps = 1U << 31; // A flag in joined_.

} // namespace

ThreadPool::~ThreadPool() {
  isStopping_ = true;
  job_ += 2;
  wakeAll(job_);
  for (std::thread &worker : workers_)
    worker.join();
}

void ThreadPool::run(uint64_t units, Work work) {
  if (units == 1 || size() == 1)
    return work(0, 0, units);
  const uint64_t bite = units / 64 + 1;
  for (uint64_t done = 0; done < units; done += bite) {
    if (const std::unique_lock lock(owner_, std::try_to_lock); lock)
      return share(done, units, work);
    work(0, done, std::min(units, done + bite));
  }
}

void ThreadPool::share(uint64_t begin, uint64_t end, Work work) {
  if (!hasStarted_)
    startWorkers();
  const uint64_t each = (end - begin) / size(), extra = (end - begin) % size();
  for (unsigned thread = 0; thread < size(); ++thread) {
    shares_[thread].next.store(begin, std::memory_order_relaxed);
    shares_[thread].end = begin += each + (thread < extra);
  }
  work_ = work;
  smallestBite_ = each / 64 + 1;

  ++job_;
  if (sleeping_)
    wakeAll(job_);
  takePart(0);
  ++job_;

  if (spin(SpinTime, [&] { return joined_ == 0; }))
    return;
  for (uint32_t seen = joined_ |= CallerSleeps; seen != CallerSleeps; seen = joined_)
    sleepWhileEqual(joined_, seen);
  joined_ &= ~CallerSleeps;
}

void ThreadPool::startWorkers() {
  hasStarted_ = true;
  // The workers inherit this mask, so the host program's signals go to its own threads. Faults stay deliverable.
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  try {
    for (unsigned thread = 1; thread < size(); ++thread)
      workers_.emplace_back([this, thread] { serve(thread); });
  } catch (const std::system_error &) {
    // The threads that there are steal the shares of those that are missing.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void ThreadPool::serve(unsigned thread) {
  for (uint32_t job = 0; !isStopping_;) {
    job = awaitJob(job);
    if (job % 2 == 0 || spin(JoinDelay, [&] { return job_ != job; }))
      continue;
    ++joined_;
    if (job_ == job) // Still open, so its caller will wait for us.
      takePart(thread);
    if (--joined_ == CallerSleeps)
      wakeAll(joined_);
  }
}

uint32_t ThreadPool::awaitJob(uint32_t seen) {
  if (!spin(SpinTime, [&] { return job_ != seen; })) {
    ++sleeping_;
    while (job_ == seen && !isStopping_)
      sleepWhileEqual(job_, seen);
    --sleeping_;
  }
  return job_;
}

void ThreadPool::takePart(unsigned thread) {
  for (unsigned offset = 0; offset < size(); ++offset) {
    Share &share = shares_[(thread + offset) % size()];
    for (uint64_t begin = share.next.load(std::memory_order_relaxed); begin < share.end;) {
      // Bites shrink as the share does, so that all threads finish together.
      const uint64_t end = std::min(share.end, begin + std::max(smallestBite_, (share.end - begin) / 8));
      if (share.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) {
        work_(thread, begin, end);
        begin = end;
      }
    }
  }
}

} // namespace krn::driver::cpu
