// A persistent pool whose workers spin briefly and then sleep.
#include "driver/cpu/run/thread_pool.h"

#include "support/signals.h"

#include <llvm/Support/MathExtras.h>

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <csignal>
#include <system_error>
#include <utility>

namespace krn::driver::cpu {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Waking a thread takes tens of microseconds, so it stays awake through the gaps in a series of launches.
constexpr auto SpinTime = 200us;
/// Between jobs, a worker offers its core to other threads this often. On a busy machine it then loses the core at a
/// moment when no caller is waiting for it, and never keeps the core from the caller.
constexpr auto OfferInterval = 20us;
/// A job with less work than this is done sooner by its caller alone than by handing cache lines around.
constexpr auto ShortJob = 20us;
/// After this many short jobs in a row, a worker takes the next to be short too.
constexpr unsigned ShortSeries = 4;
/// How long a job must have been open before a worker joins it, within such a series and otherwise. In a series the
/// worker also looks only that often, since each look takes a cache line from the caller.
constexpr std::chrono::nanoseconds SeriesDelay = 8us, JoinDelay = 1us;
/// A thread takes at least this fraction of a share at a time, which bounds the cost of taking.
constexpr uint64_t BitesInShare = 64;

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
  for (auto deadline = Clock::now() + time; Clock::now() < deadline;) {
    for (int count = 0; count < 8; ++count)
      relax();
    if (isDone())
      return true;
  }
  return false;
}

void pauseFor(std::chrono::nanoseconds time) {
  if (time != 0ns)
    spin(time, [] { return false; });
}

// These use a futex directly, because std::atomic::wait in libstdc++ 12 can lose a wake-up (GCC bug 106183).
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
  const uint64_t bite = units / BitesInShare + 1;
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
  smallestBite_ = each / BitesInShare + 1;

  jobsAlone_.store(jobsAlone_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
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
  const SignalsBlocked blocked;
  try {
    for (unsigned thread = 1; thread < size(); ++thread)
      workers_.emplace_back([this, thread] { serve(thread); });
  } catch (const std::system_error &) {
    // The threads that there are steal the shares of those that are missing.
  }
}

void ThreadPool::serve(unsigned thread) {
  cores_.adopt();
  Clock::time_point nextOffer;
  for (uint32_t job = 0, shortJobs = 0; !isStopping_;) {
    const bool isSeries = shortJobs >= ShortSeries;
    const uint32_t before = std::exchange(job, awaitJob(job, isSeries ? SeriesDelay : 0ns, nextOffer));
    const uint32_t begun = (job + 1) / 2 - (before + 1) / 2;
    shortJobs = std::min(shortJobs + std::min(begun, ShortSeries), ShortSeries);
    if (job % 2 == 1)
      pauseFor(isSeries ? SeriesDelay : JoinDelay);
    if (job % 2 == 0 || job_ != job)
      continue;
    const Clock::time_point start = Clock::now();
    ++joined_;
    jobsAlone_.store(0, std::memory_order_relaxed);
    if (job_ == job) // Still open, so its caller will wait for us.
      takePart(thread);
    if (--joined_ == CallerSleeps)
      wakeAll(joined_);
    if ((Clock::now() - start) * size() > ShortJob)
      shortJobs = 0;
  }
}

uint32_t ThreadPool::awaitJob(uint32_t seen, std::chrono::nanoseconds interval, Clock::time_point &nextOffer) {
  const auto hasNews = [&] {
    if (Clock::now() >= nextOffer) {
      sched_yield();
      nextOffer = Clock::now() + OfferInterval;
    }
    pauseFor(interval);
    return job_ != seen;
  };
  if (!spin(SpinTime, hasNews)) {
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
      // A caller that has been working alone takes larger ones, until help comes.
      const uint64_t fraction = thread == 0 && jobsAlone_.load(std::memory_order_relaxed) > ShortSeries ? 2 : 8;
      const uint64_t end =
          std::min(share.end, begin + std::max(smallestBite_, llvm::divideCeil(share.end - begin, fraction)));
      if (share.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) {
        work_(thread, begin, end);
        begin = end;
      }
    }
  }
}

} // namespace krn::driver::cpu
