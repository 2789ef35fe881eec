// The state behind an event, a fence or a wait for a queue.
//
// A signal is first clear. Once its command has been given to a stream it is armed, with the marker that follows that
// command, and it is set when the stream gets there. Nothing has to watch for that moment: whoever asks about the
// signal asks the marker. A signal whose command failed is armed with the failure, which each waiter gets.
#pragma once

#include "driver/api/driver.h"

#include <condition_variable>
#include <exception>
#include <stop_token>

namespace krn::driver::api {

inline constexpr uint64_t Forever = UINT64_MAX;

class Signal {
public:
  /// With no marker and no failure, it is set at once.
  struct Outcome {
    std::shared_ptr<Marker> start, end;
    DeviceObject *device = nullptr;
    uint64_t engine = 0;    ///< The number of the engine whose stream has the markers.
    uint64_t submitted = 0; ///< When the stream got the command. It stands for both times if there is no start.
    std::exception_ptr failure;

    bool wait(std::chrono::nanoseconds timeout) const;
  };

  explicit Signal(Timing timing = Timing::Off) : timing_(timing) {}
  Timing timing() const { return timing_; }

  /// Notes that a command of this process will arm it. In a child of fork() it then fails, as that command is not
  /// there.
  void promise() { promisedIn_.store(forkCount(), std::memory_order_relaxed); }
  void arm(Outcome outcome);
  void clear();

  /// Nothing while it is clear.
  std::optional<Outcome> peek();
  /// Blocks while it is clear, unless asked to stop.
  std::optional<Outcome> awaitArming(const std::stop_token &stop);
  /// Whether it is set within the timeout, in nanoseconds.
  bool wait(uint64_t timeout);
  /// When its command started and ended, once it is set.
  std::optional<ze_kernel_timestamp_result_t> timestamps();

private:
  static constexpr uint32_t Nowhere = UINT32_MAX;

  /// The caller holds the mutex.
  bool isArmed();

  const Timing timing_;
  ForkSafeMutex mutex_;
  PerProcess<std::condition_variable_any> armed_;
  std::atomic<uint32_t> promisedIn_ = Nowhere; ///< The forkCount of the process whose command is to arm it.
  std::optional<Outcome> outcome_;
};

} // namespace krn::driver::api
