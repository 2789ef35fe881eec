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

static ze_result_t synchronise(const Command &command) {
  return KRN_ZE_RESULT(zeEventHostSynchronize, command.event, UINT64_MAX);
}
static ze_result_t query(const Command &command) { return KRN_ZE_RESULT(zeEventQueryStatus, command.event); }

static ze_command_queue_desc_t queueDescription(const DeviceState &device) {
  return {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
          .ordinal = device.computeOrdinal,
          .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
}

static std::chrono::nanoseconds lengthOf(const ze_kernel_timestamp_result_t &times, const DeviceState &device) {
  const uint64_t ticks = (times.global.kernelEnd - times.global.kernelStart) & device.timestampMask;
  return std::chrono::nanoseconds(ticks * device.nanosecondsPerTick);
}

Command::~Command() {
  epilogue.reset();
  pool->giveBack(event);
}

Timeline::Timeline(const std::shared_ptr<DeviceState> &device, QueueOptions options)
    : Submitter(device), options_(options), pool_(std::make_shared<EventPool>(device, options)),
      timedPool_(options.timed ? pool_ : std::make_shared<EventPool>(device, QueueOptions{.timed = true})),
      list_(createImmediateList()) {}

Timeline::~Timeline() {
  if (forks_ != forkCount())
    return; // Its commands are the parent's.
  Lock lock(mutex_);
  drain(lock);
}

OwnedList Timeline::createImmediateList() const {
  ze_command_queue_desc_t description = queueDescription(*device);
  OwnedList list;
  KRN_ZE(zeCommandListCreateImmediate, device->context(), device->handle, &description, Into(list));
  return list;
}

Timeline::Lock Timeline::lock() {
  Lock lock(mutex_);
  if (forks_ != forkCount()) [[unlikely]]
    adoptAfterFork();
  return lock;
}

/// The threads behind the parent's lists are not in the child, so what they had not finished never will be.
void Timeline::adoptAfterFork() {
  list_ = createImmediateList();
  replayQueue_.reset();
  forks_ = forkCount();
  while (oldest_ != next_) {
    Command &command = *inFlight(oldest_);
    command.isReplay = false;
    ze_result_t result = query(command);
    if (result == ZE_RESULT_NOT_READY)
      command.failure = std::make_exception_ptr(Error("a command was still running when the process forked, and "
                                                      "does not finish in the child"));
    settle(command, result);
  }
}

/// Intel's driver keeps the pattern of each fill for as long as the list lives.
void Timeline::retireList() {
  auto retired = std::make_shared<OwnedList>(std::exchange(list_, createImmediateList()));
  for (uint64_t serial = oldest_; serial < next_; ++serial)
    if (Command &command = *inFlight(serial); !command.hasEnded && !command.otherList)
      command.otherList = retired;
  fillsInList_ = 0;
}

Event Timeline::submit(Events after, llvm::function_ref<void(Slot &)> append, CommandKind kind) {
  const CallingLoader calling;
  // An event means nothing outside its own context, so the host waits for those of other devices.
  for (const Event &event : after)
    if (!event.isDone() && Access::timeline(event)->device != device)
      check("zeEventHostSynchronize", synchronise(*Access::command(event)));

  // On the CPU, a command that need not follow the one that another thread is running gets a list of its own.
  std::unique_lock turn(*turn_, std::defer_lock);
  if (options_.inOrder || kind == CommandKind::Barrier || device->info.type != DeviceType::Cpu)
    turn.lock();
  else
    std::ignore = turn.try_lock();
  Lock lock = this->lock();
  std::shared_ptr<Command> command = freshCommand(lock, kind);
  if (!turn)
    command->otherList = std::make_shared<OwnedList>(createImmediateList());
  else if (kind == CommandKind::Fill && !device->isOurs() && ++fillsInList_ == MaxFillsPerList)
    retireList();

  std::vector<ze_event_handle_t> &waits = command->waits;
  auto waitFor = [&](const std::shared_ptr<Command> &earlier) {
    if (earlier->hasEnded)
      return;
    waits.push_back(earlier->event);
    command->resources.kept.push_back(earlier); // Otherwise its event could be reused while we wait for it.
  };
  if (lastBarrier_ >= oldest_)
    waitFor(inFlight(*lastBarrier_));
  for (const Event &event : after)
    if (Access::command(event) && Access::timeline(event)->device == device)
      waitFor(Access::command(event));
  if (kind == CommandKind::Barrier && !options_.inOrder) // Level Zero's barrier covers only its own list.
    for (uint64_t serial = oldest_; serial < next_; ++serial)
      if (inFlight(serial)->otherList)
        waitFor(inFlight(serial));

  Slot slot{turn ? list_.get() : command->otherList->get(), command->event, uint32_t(waits.size()),
            waits.empty() ? nullptr : waits.data(), command->resources};
  if (kind != CommandKind::Barrier) // A barrier runs nothing, and no command may be numbered ahead of it from now on.
    lock.unlock();
  append(slot);
  if (!lock)
    lock.lock();
  return publish(lock, std::move(command), kind);
}

Event Timeline::replay(Events after, const std::shared_ptr<RecordingState> &recording) {
  if (recording->owner.lock().get() != this)
    throw Error("a recording can be replayed only on the queue that made it");
  for (const Event &event : after)
    if (!event.isDone())
      check("zeEventHostSynchronize", synchronise(*Access::command(event)));

  std::lock_guard turn(*turn_);
  Lock lock = this->lock();
  drain(lock);
  if (!replayQueue_) {
    ze_command_queue_desc_t description = queueDescription(*device);
    KRN_ZE(zeCommandQueueCreate, device->context(), device->handle, &description, Into(replayQueue_));
  }
  std::shared_ptr<Command> command = freshCommand(lock, CommandKind::Barrier);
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
  lock.unlock();
  KRN_ZE_ON(*device, zeCommandQueueExecuteCommandLists, replayQueue_.get(), 2, lists, nullptr);
  lock.lock();
  drain(lock); // What other threads submitted meanwhile is numbered before this barrier, so it must have ended.
  return publish(lock, std::move(command), CommandKind::Barrier);
}

void Timeline::await(Lock &lock, uint64_t serial) {
  const std::shared_ptr<Command> command = inFlight(serial); // Another thread may settle it and empty its place.
  ze_result_t result = query(*command);
  if (result == ZE_RESULT_NOT_READY) {
    lock.unlock();
    result = synchronise(*command);
    lock.lock();
  }
  settle(*command, result);
}

void Timeline::makeRoom(Lock &lock) {
  // Each launch that prints holds a buffer of megabytes, so few of those may be in flight.
  while (next_ - oldest_ == MaxInFlight ||
         (next_ - oldest_ >= MaxPrinting && !inFlight(next_ - MaxPrinting)->resources.printingKernels.empty()))
    await(lock, oldest_);
}

std::shared_ptr<Command> Timeline::freshCommand(Lock &lock, CommandKind kind) {
  while (oldest_ != next_) {
    Command &oldest = *inFlight(oldest_);
    ze_result_t result = query(oldest);
    if (result == ZE_RESULT_NOT_READY)
      break;
    settle(oldest, result);
  }
  makeRoom(lock);

  std::shared_ptr<Command> command;
  const std::shared_ptr<EventPool> &pool = kind == CommandKind::Measured ? timedPool_ : pool_;
  auto unused =
      std::ranges::find_if(spare_, [&](auto &spare) { return spare.use_count() == 1 && spare->pool == pool; });
  if (unused == spare_.end()) {
    command = std::make_shared<Command>(pool);
  } else {
    command = *unused; // Unlike a move, copying synchronises with the thread that last released it.
    spare_.erase(unused);
    command->hasEnded = false;
    command->failure = nullptr;
    command->waits.clear();
  }
  KRN_ZE(zeEventHostReset, command->event);
  return command;
}

Event Timeline::publish(Lock &lock, std::shared_ptr<Command> command, CommandKind kind) {
  makeRoom(lock); // Commands on lists of their own may have taken the room that there was.
  command->serial = next_++;
  command->isBarrier = kind == CommandKind::Barrier || options_.inOrder;
  if (command->isBarrier)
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
    if (!earlier.hasEnded &&
        (command.isBarrier || (!earlier.resources.faultBuffers.empty() && query(earlier) == ZE_RESULT_SUCCESS)))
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
    KRN_ZE_RESULT(zeCommandQueueSynchronize, replayQueue_.get(), UINT64_MAX);
  // Intel's driver prints a kernel's output only when the host waits for that launch's own event.
  if (!device->isOurs() && result == ZE_RESULT_SUCCESS)
    synchronise(command);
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
  if (const auto listener = std::exchange(resources.onMeasured, nullptr); listener && !command.failure)
    if (ze_kernel_timestamp_result_t times{}; !KRN_ZE_RESULT(zeEventQueryKernelTimestamp, command.event, &times))
      listener(std::chrono::duration<double>(lengthOf(times, *device)).count());
  resources.faultBuffers.clear();
  command.otherList.reset();
  resources.printingKernels.clear();
  resources.kept.clear();
  command.hasEnded = true;
}

void Timeline::drain(Lock &lock) {
  if (lastBarrier_ >= oldest_)
    await(lock, *lastBarrier_);
  while (oldest_ != next_)
    await(lock, oldest_);
}

bool Timeline::hasEnded(Command &command) {
  if (command.hasEnded)
    return true;
  Lock lock = this->lock();
  if (ze_result_t result = query(command); result != ZE_RESULT_NOT_READY)
    settle(command, result);
  return command.hasEnded;
}

void Timeline::wait(Command &command) {
  const CallingLoader calling;
  Lock lock = this->lock();
  if (!command.hasEnded)
    await(lock, command.serial);
  if (command.failure && command.failure == unreported_)
    unreported_ = nullptr;
  if (command.failure)
    std::rethrow_exception(command.failure);
  if (unreported_)
    std::rethrow_exception(std::exchange(unreported_, nullptr));
}

void Timeline::waitForAll() {
  const CallingLoader calling;
  Lock lock = this->lock();
  for (uint64_t end = next_; oldest_ < end;)
    await(lock, options_.inOrder ? end - 1 : oldest_);
  if (unreported_)
    std::rethrow_exception(std::exchange(unreported_, nullptr));
}

std::chrono::nanoseconds Timeline::duration(Command &command) {
  if (!options_.timed)
    throw Error("only the events of a timed queue have a duration: make it with {.timed = true}");
  wait(command);
  ze_kernel_timestamp_result_t times{};
  KRN_ZE(zeEventQueryKernelTimestamp, command.event, &times);
  return lengthOf(times, *device);
}

} // namespace krn::runtime

namespace krn {

void Event::wait() const {
  if (command_)
    timeline_->wait(*command_);
}

bool Event::isDone() const { return !command_ || timeline_->hasEnded(*command_); }

std::chrono::nanoseconds Event::duration() const {
  return command_ ? timeline_->duration(*command_) : std::chrono::nanoseconds();
}

} // namespace krn
