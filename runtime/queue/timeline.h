// A queue that runs its commands: an immediate command list, and the commands that may not have ended yet.
#pragma once

#include "runtime/queue/event_pool.h"
#include "runtime/queue/submitter.h"

#include <atomic>
#include <exception>

namespace krn::runtime {

/// One submitted command. Its timeline uses it again once nobody else refers to it.
struct Command {
  explicit Command(const std::shared_ptr<EventPool> &pool) : pool(pool), event(pool->take()) {}
  Command(const Command &) = delete;
  ~Command();

  const std::shared_ptr<EventPool> pool;
  const ze_event_handle_t event;
  OwnedList epilogue; ///< Signals `event` after a recording; made at first need.

  std::vector<ze_event_handle_t> waits;
  std::shared_ptr<OwnedList> otherList; ///< Its list, if that is not the one that the timeline now appends to.
  uint64_t serial = 0;
  bool isBarrier = false; ///< When it has ended, so have all before it.
  bool isReplay = false;
  std::atomic<bool> hasEnded = false;
  Resources resources;
  std::exception_ptr failure;
};

class Timeline final : public Submitter, public std::enable_shared_from_this<Timeline> {
public:
  Timeline(const std::shared_ptr<DeviceState> &device, QueueOptions options);
  ~Timeline() override;

  Event submit(Events after, llvm::function_ref<void(Slot &)> append, CommandKind kind = CommandKind::Plain) override;
  Timeline *timeline() override { return this; }
  Event replay(Events after, const std::shared_ptr<RecordingState> &recording);

  /// These two throw what Event::wait and Queue::wait do.
  void wait(Command &command);
  void waitForAll();
  bool hasEnded(Command &command);
  std::chrono::nanoseconds duration(Command &command);

private:
  static constexpr size_t MaxInFlight = 1024, MaxPrinting = 64, MaxSpare = 16, MaxFillsPerList = 256;
  using Lock = std::unique_lock<ForkSafeMutex>;

  OwnedList createImmediateList() const;
  /// Every way in takes the lock through this, which also takes over a timeline that a parent process left.
  Lock lock();

  // All of these need the lock, and those that are given it release it while they wait for the device.
  std::shared_ptr<Command> &inFlight(uint64_t serial) { return ring_[serial % MaxInFlight]; }
  void adoptAfterFork();
  void retireList();
  std::shared_ptr<Command> freshCommand(Lock &lock, CommandKind kind);
  Event publish(Lock &lock, std::shared_ptr<Command> command, CommandKind kind);
  void makeRoom(Lock &lock);
  void await(Lock &lock, uint64_t serial);
  void settle(Command &command, ze_result_t result);
  void settleOne(Command &command, ze_result_t result);
  void drain(Lock &lock);

  const QueueOptions options_;
  const std::shared_ptr<EventPool> pool_, timedPool_; // The same, if the queue is timed.

  PerProcess<std::mutex> turn_; // Held while appending, which on the CPU includes running the command.
  OwnedList list_;
  size_t fillsInList_ = 0;
  Owned<ze_command_queue_handle_t, zeCommandQueueDestroy> replayQueue_;

  ForkSafeMutex mutex_; // Guards what follows, and is never held while waiting for the device.
  uint32_t forks_ = forkCount();
  std::vector<std::shared_ptr<Command>> ring_{MaxInFlight}; // by serial, from oldest_ up to next_
  uint64_t oldest_ = 0, next_ = 0;
  std::optional<uint64_t> lastBarrier_;
  std::vector<std::shared_ptr<Command>> spare_;
  std::exception_ptr unreported_;
};

} // namespace krn::runtime
