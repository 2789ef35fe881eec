// Surviving fork(). The child has only the thread that forked, so whatever the other threads were changing stays half
// changed, and whatever they were holding stays held. State is therefore of two kinds: fork() waits until nobody is
// changing it (ForkSafeMutex), or the child starts it afresh (PerProcess).
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <new>

namespace krn {

/// Turns on what follows for this library; later calls do nothing. fork() waits for the libraries in the opposite order
/// of their calls, so one that calls another while it holds a ForkSafeMutex has to make this call after that other.
void watchForks();
/// Makes that call anew, for a library that needed it before it loaded the other.
void watchForksFirst();

/// How many forks lie between the process that called `watchForks` and this one.
uint32_t forkCount();

/// fork() waits while any other thread has one of these. They may nest. Nothing that waits for a kernel or for the host
/// belongs in such a scope.
class DelayFork {
public:
  DelayFork() { enter(); }
  DelayFork(const DelayFork &) = delete;
  DelayFork &operator=(const DelayFork &) = delete;
  ~DelayFork() { leave(); }

  static void enter();
  static void leave();
};

/// A mutex that delays fork() while it is held, so that a child finds it free and its data whole.
class ForkSafeMutex {
public:
  void lock() {
    DelayFork::enter();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    DelayFork::leave();
  }

private:
  std::mutex mutex_;
};

/// A T that each process constructs for itself. The parent's is abandoned in the child, since destroying it might wait
/// for threads that are not there.
template <typename T>
class PerProcess {
public:
  PerProcess() { new (&value_) T(); }
  PerProcess(const PerProcess &) = delete;
  PerProcess &operator=(const PerProcess &) = delete;
  ~PerProcess() {
    if (forks_ == forkCount())
      value_.~T();
  }

  T *operator->() { return &**this; }
  T &operator*() {
    if (forks_ != forkCount()) {
      const std::lock_guard lock(renewing_);
      if (forks_ != forkCount())
        new (&value_) T();
      forks_ = forkCount();
    }
    return *std::launder(&value_);
  }

private:
  static inline ForkSafeMutex renewing_;
  std::atomic<uint32_t> forks_ = forkCount();
  union {
    T value_;
  };
};

} // namespace krn
