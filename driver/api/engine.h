// Runs commands in order on one stream: the inside of a queue or of an immediate list.
//
// The thread that submits a command gives it to the stream itself if nothing is ahead of it and it need not wait, which
// on the CPU means running it. Only otherwise does it join a backlog, for a thread of the engine's own that starts on
// first need. So the common case changes no thread, a caller never blocks on an event, and the backlog advances whether
// or not the host calls again.
#pragma once

#include "driver/api/signal.h"

#include <deque>
#include <functional>
#include <thread>

namespace krn::driver::api {

struct Command {
  std::vector<std::shared_ptr<Signal>> waits;
  std::function<void(Stream &)> action; ///< May be empty.
  std::shared_ptr<Signal> signal;       ///< May be null.
  bool drainsStream = false;            ///< Whether the action waits for the stream.
};

/// Blocks until the stream has done all that it was given.
inline void drain(Stream &stream) { stream.mark(Timing::Off)->wait(std::chrono::nanoseconds::max()); }

class Engine {
public:
  Engine(DeviceObject &device, const ze_command_queue_desc_t *description);
  /// Finishes what it can, and fails the commands that are stuck behind an event.
  ~Engine();

  DeviceObject &device() const { return device_; }
  uint32_t ordinal() const { return ordinal_; }
  /// Whether whoever submits is to wait for the commands.
  bool isSynchronous() const { return isSynchronous_; }

  /// When a command fails, it and those submitted behind it give the failure to their signals instead of running. This
  /// throws it too if it happens during the call, or if it came earlier and no signal took it.
  void submit(std::span<const Command> commands);

private:
  bool canRunAtOnce(const Command &command) const;
  void awaitSignals(const Command &command, const std::stop_token &stop) const;
  void run(const Command &command);
  Signal::Outcome perform(const Command &command);
  void work(const std::stop_token &stop);

  DeviceObject &device_;
  const uint64_t number_;
  uint32_t ordinal_;
  bool isSynchronous_;

  /// A child of fork() starts with no commands, whatever the parent's threads were doing.
  struct State {
    // Only the thread that has set `isBusy` may use these two, and the stream.
    std::shared_ptr<Marker> end; ///< Follows all that the stream was given; null if there is no such marker.
    bool hasUsedStream = false;

    std::mutex mutex;
    std::condition_variable_any changed;
    bool isBusy = false;
    std::deque<Command> backlog;
    std::exception_ptr unreported;
    std::jthread worker;
  };

  std::unique_ptr<Stream> stream_;
  PerProcess<State> state_;
};

} // namespace krn::driver::api
