// Level Zero promises no order within a command list, so each command waits for the event of the last barrier, and on
// an in-order queue every command counts as a barrier.
//
// No thread watches for the end of a command. It is "settled" when a wait or a later submission finds that it has
// ended: its fault is read and its memory let go. A steady stream of launches allocates nothing.

#include "runtime/queue/timeline.h"

#include "runtime/queue/recording.h"

#include <algorithm>
#include <utility>

namespace krn::runtime {

static ze_result_t synchronise(const Command &command) { return zeEventHostSynchronize(command.event, UINT64_MAX); }

static ze_command_queue_desc_t queueDescription(const DeviceState &device) {
  return {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
          .ordinal = device.computeOrdinal,
          .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
}

Command::~Command() {
  epilogue.reset();
  pool->giveBack(event);
}

Timeline::Timeline(const std::shared_ptr<DeviceState> &device, QueueOptions options)
    : Submitter(device), options_(options), pool_(std::make_shared<EventPool>(device, options.timed)) {
  ze_command_queue_desc_t description = queueDescription(*device);
  KRN_ZE(zeCommandListCreateImmediate, device->context(), device->handle, &description, Into(list_));
}

Timeline::~Timeline() { drain(); }

Event Timeline::submit(Events after, llvm::function_ref<void(Slot &)> append, bool isBarrier) {
  // An event means nothing outside its own context, so the host waits for those of other devices.
  for (const Event &event : after)
    if (Access::command(event) && Access::timeline(event)->device != device)
      check("zeEventHostSynchronize", synchronise(*Access::command(event)));

  std::lock_guard lock(mutex_);
  std::shared_ptr<Command> command = freshCommand();
  waits_.clear();
  auto waitFor = [&](const std::shared_ptr<Command> &earlier) {
    if (earlier->hasEnded)
      return;
    waits_.push_back(earlier->event);
    command->resources.kept.push_back(earlier); // or its event might be reset too soon
  };
  if (lastBarrier_ >= oldest_)
    waitFor(inFlight(*lastBarrier_));
  for (const Event &event : after)
    if (Access::command(event) && Access::timeline(event)->device == device)
      waitFor(Access::command(event));

  Slot slot{list_.get(), command->event, uint32_t(waits_.size()), waits_.empty() ? nullptr : waits_.data(),
            command->resources};
  append(slot);
  return publish(std::move(command), isBarrier || options_.inOrder);
}

Event Timeline::replay(Events after, const std::shared_ptr<RecordingState> &recording) {
  if (recording->owner.lock().get() != this)
    throw Error("a recording can be replayed only on the queue that made it");
  for (const Event &event : after)
    if (Access::command(event))
      check("zeEventHostSynchronize", synchronise(*Access::command(event)));

  std::lock_guard lock(mutex_);
  drain();
  if (!replayQueue_) {
    ze_command_queue_desc_t description = queueDescription(*device);
    KRN_ZE(zeCommandQueueCreate, device->context(), device->handle, &description, Into(replayQueue_));
  }
  std::shared_ptr<Command> command = freshCommand();
  if (!command->epilogue) {
    OwnedList epilogue = createList(*device);
    KRN_ZE(zeCommandListAppendBarrier, epilogue.get(), command->event, 0, nullptr);
    KRN_ZE(zeCommandListClose, epilogue.get());
    command->epilogue = std::move(epilogue);
  }
  command->isReplay = true;
  command->resources.kept.push_back(recording);
  command->resources.faultBuffers = recording->resources.faultBuffers;
  ze_command_list_handle_t lists[] = {recording->list.get(), command->epilogue.get()};
  KRN_ZE_ON(*device, zeCommandQueueExecuteCommandLists, replayQueue_.get(), 2, lists, nullptr);
  return publish(std::move(command), /*isBarrier=*/true);
}

std::shared_ptr<Command> Timeline::freshCommand() {
  while (oldest_ != next_) {
    Command &oldest = *inFlight(oldest_);
    ze_result_t result = next_ - oldest_ == MaxInFlight ? synchronise(oldest) : zeEventQueryStatus(oldest.event);
    if (result == ZE_RESULT_NOT_READY)
      break;
    settle(oldest, result);
  }

  std::shared_ptr<Command> command;
  auto unused = std::ranges::find_if(spare_, [](const auto &spare) { return spare.use_count() == 1; });
  if (unused == spare_.end()) {
    command = std::make_shared<Command>(pool_);
  } else {
    command = *unused; // unlike a move, a copy orders us after the thread that last let go of it
    spare_.erase(unused);
    command->hasEnded = false;
    command->failure = nullptr;
  }
  KRN_ZE(zeEventHostReset, command->event);
  return command;
}

Event Timeline::publish(std::shared_ptr<Command> command, bool isBarrier) {
  command->serial = next_++;
  command->isBarrier = isBarrier;
  if (isBarrier)
    lastBarrier_ = command->serial;
  inFlight(command->serial) = command;
  return Access::makeEvent(shared_from_this(), std::move(command));
}

/// Takes note that `command` has ended, and of what follows from that.
void Timeline::settle(Command &command, ze_result_t result) {
  if (command.hasEnded)
    return;
  for (uint64_t serial = oldest_; serial < command.serial; ++serial) {
    Command &earlier = *inFlight(serial);
    // Out of order, a launch that can fail may be one that `command` waited for.
    if (!earlier.hasEnded && (command.isBarrier || (!earlier.resources.faultBuffers.empty() &&
                                                    zeEventQueryStatus(earlier.event) == ZE_RESULT_SUCCESS)))
      settleOne(earlier, result);
  }
  settleOne(command, result);
  for (; oldest_ != next_ && inFlight(oldest_)->hasEnded; ++oldest_) {
    if (spare_.size() == MaxSpare)
      spare_.erase(spare_.begin());
    spare_.push_back(std::move(inFlight(oldest_)));
  }
}

void Timeline::settleOne(Command &command, ze_result_t result) {
  Resources &resources = command.resources;
  // The event of a replay may be signalled just before the driver has done with its lists.
  if (std::exchange(command.isReplay, false))
    zeCommandQueueSynchronize(replayQueue_.get(), UINT64_MAX);
  for (auto &buffer : resources.faultBuffers) {
    if (auto fault = buffer->take(); fault && !command.failure)
      command.failure = std::make_exception_ptr(*fault);
    if (buffer.use_count() == 1)
      resources.spareFaultBuffer = std::move(buffer);
  }
  if (result != ZE_RESULT_SUCCESS && !command.failure)
    command.failure = std::make_exception_ptr(device->error("zeEventHostSynchronize", result));
  if (!unreported_)
    unreported_ = command.failure;
  resources.faultBuffers.clear();
  resources.kept.clear();
  command.hasEnded = true;
}

void Timeline::drain() {
  if (lastBarrier_ >= oldest_)
    settle(*inFlight(*lastBarrier_), synchronise(*inFlight(*lastBarrier_)));
  while (oldest_ != next_)
    settle(*inFlight(oldest_), synchronise(*inFlight(oldest_)));
}

void Timeline::wait(Command &command) {
  ze_result_t result = command.hasEnded ? ZE_RESULT_SUCCESS : synchronise(command);
  std::lock_guard lock(mutex_);
  settle(command, result);
  if (command.failure && command.failure == unreported_)
    unreported_ = nullptr;
  if (command.failure)
    std::rethrow_exception(command.failure);
  if (unreported_)
    std::rethrow_exception(std::exchange(unreported_, nullptr));
}

void Timeline::waitForAll() {
  std::unique_lock lock(mutex_);
  for (uint64_t end = next_; oldest_ < end;) {
    std::shared_ptr<Command> command = inFlight(options_.inOrder ? end - 1 : oldest_);
    lock.unlock(); // others may submit meanwhile
    ze_result_t result = synchronise(*command);
    lock.lock();
    settle(*command, result);
  }
  if (unreported_)
    std::rethrow_exception(std::exchange(unreported_, nullptr));
}

std::chrono::nanoseconds Timeline::duration(Command &command) {
  if (!options_.timed)
    throw Error("only the events of a timed queue have a duration: make it with {.timed = true}");
  wait(command);
  ze_kernel_timestamp_result_t times{};
  KRN_ZE(zeEventQueryKernelTimestamp, command.event, &times);
  uint64_t ticks = (times.global.kernelEnd - times.global.kernelStart) & device->timestampMask;
  return std::chrono::nanoseconds(ticks * device->nanosecondsPerTick);
}

} // namespace krn::runtime

namespace krn {

void Event::wait() const {
  if (command_)
    timeline_->wait(*command_);
}

bool Event::isDone() const {
  return !command_ || command_->hasEnded || zeEventQueryStatus(command_->event) != ZE_RESULT_NOT_READY;
}

std::chrono::nanoseconds Event::duration() const {
  return command_ ? timeline_->duration(*command_) : std::chrono::nanoseconds();
}

} // namespace krn
