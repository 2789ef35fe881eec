// zeCommandList*: the life of a list, and its commands for ordering and timing.
#include "driver/api/command_list.h"

#include "driver/api/event.h"
#include "driver/api/limits.h"
#include "driver/api/memory.h"
#include "driver/api/tables.h"

namespace krn::driver::api {
namespace {

using List = ze_command_list_handle_t;
using EventHandle = ze_event_handle_t;

void create(ze_context_handle_t context, ze_device_handle_t device, const ze_command_list_desc_t *description,
            List *list) {
  requireAtMost(nonNull(description)->flags, 0x3F); // Each is a hint, or asks for the order that we always keep.
  require(description->commandQueueGroupOrdinal < QueueGroups, ZE_RESULT_ERROR_INVALID_ARGUMENT,
          "the device has two queue groups");
  CommandList::create(list, context, Context::of(context).device(device), description->commandQueueGroupOrdinal);
}

void createImmediate(ze_context_handle_t context, ze_device_handle_t device, const ze_command_queue_desc_t *description,
                     List *list) {
  CommandList::create(list, context, Context::of(context).device(device), description);
}

void close(List list) { CommandList::of(list).close(); }
void reset(List list) { CommandList::of(list).reset(); }
bool hostSynchronize(List list, uint64_t timeout) { return CommandList::of(list).synchronize(timeout); }
void getDevice(List list, ze_device_handle_t *out) { *nonNull(out) = CommandList::of(list).device().handle(); }
void getContext(List list, ze_context_handle_t *out) { *nonNull(out) = CommandList::of(list).context(); }
void isImmediate(List list, ze_bool_t *out) { *nonNull(out) = CommandList::of(list).isImmediate(); }
void getOrdinal(List list, uint32_t *out) { *nonNull(out) = CommandList::of(list).ordinal(); }

void getIndex(List list, uint32_t *out) {
  require(CommandList::of(list).isImmediate(), ZE_RESULT_ERROR_INVALID_ARGUMENT,
          "only an immediate command list has an index");
  *nonNull(out) = 0;
}

// Commands run in order, so a barrier is only its events.
void appendBarrier(List list, EventHandle signal, uint32_t waitCount, EventHandle *waits) {
  CommandList::of(list).append({signal, waitCount, waits}, {});
}

void appendRangesBarrier(List list, uint32_t /*count*/, const size_t *sizes, const void **ranges, EventHandle signal,
                         uint32_t waitCount, EventHandle *waits) {
  nonNull(sizes);
  nonNull(ranges);
  appendBarrier(list, signal, waitCount, waits);
}

void appendLists(List handle, uint32_t count, List *lists, EventHandle signal, uint32_t waitCount, EventHandle *waits) {
  CommandList::of(handle).appendLists({signal, waitCount, waits}, {nonNull(lists), count});
}

void appendListsWithParameters(List list, uint32_t count, List *lists, const void *parameters, EventHandle signal,
                               uint32_t waitCount, EventHandle *waits) {
  require(!parameters, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "this driver has no extension of that call");
  appendLists(list, count, lists, signal, waitCount, waits);
}

void appendSignal(List list, EventHandle event) { appendBarrier(list, Event::of(event).handle(), 0, nullptr); }
void appendWait(List list, uint32_t count, EventHandle *events) {
  appendBarrier(list, nullptr, count, nonNull(events));
}

void appendReset(List list, EventHandle event) {
  CommandList::of(list).appendDraining({}, [signal = Event::of(event).signal](Stream &stream) {
    drain(stream);
    signal->clear();
  });
}

template <typename T>
void store(Stream &stream, void *to, const T &value) {
  stream.copy(to, &value, {.width = sizeof value});
  drain(stream);
}

void appendWriteTimestamp(List handle, uint64_t *to, EventHandle signal, uint32_t waitCount, EventHandle *waits) {
  CommandList &list = CommandList::of(handle);
  checkAccess(list.device(), to, sizeof *to);
  list.appendDraining({signal, waitCount, waits}, [to](Stream &stream) {
    const std::shared_ptr<Marker> now = stream.mark(Timing::On);
    now->wait(std::chrono::nanoseconds::max());
    store(stream, to, now->nanoseconds());
  });
}

void appendQueryTimestamps(List handle, uint32_t count, EventHandle *events, void *to, const size_t *offsets,
                           EventHandle signal, uint32_t waitCount, EventHandle *waits) {
  CommandList &list = CommandList::of(handle);
  std::vector<std::pair<std::shared_ptr<Signal>, void *>> queries;
  for (uint32_t i = 0; i < count; ++i) {
    void *place =
        static_cast<std::byte *>(nonNull(to)) + (offsets ? offsets[i] : i * sizeof(ze_kernel_timestamp_result_t));
    checkAccess(list.device(), place, sizeof(ze_kernel_timestamp_result_t));
    queries.emplace_back(Event::of(nonNull(events)[i]).signal, place);
  }
  list.appendDraining({signal, waitCount, waits}, [queries = std::move(queries)](Stream &stream) {
    drain(stream);
    for (const auto &[timed, place] : queries)
      if (const std::optional<ze_kernel_timestamp_result_t> times = timed->timestamps())
        store(stream, place, *times);
  });
}

void addDependencies(Command &command, const Dependencies &dependencies) {
  require(dependencies.waits || dependencies.waitCount == 0, ZE_RESULT_ERROR_INVALID_SIZE,
          "there is a count of events but no events");
  for (EventHandle event : std::span(dependencies.waits, dependencies.waitCount))
    command.waits.push_back(Event::of(event).signal);
  if (dependencies.signal)
    command.signal = Event::of(dependencies.signal).signal;
}

} // namespace

void CommandList::requireOpen() const {
  require(!isClosed_, ZE_RESULT_ERROR_INVALID_ARGUMENT,
          "the command list is closed; call zeCommandListReset before appending to it");
}

void CommandList::append(const Dependencies &dependencies, std::function<void(Stream &)> action) {
  add(dependencies, {.action = std::move(action)});
}

void CommandList::appendDraining(const Dependencies &dependencies, std::function<void(Stream &)> action) {
  add(dependencies, {.action = std::move(action), .drainsStream = true});
}

void CommandList::appendLists(const Dependencies &dependencies, std::span<const List> lists) {
  require(isImmediate(), ZE_RESULT_ERROR_INVALID_ARGUMENT, "only an immediate command list can run others");
  std::vector<Command> commands(1);
  addDependencies(commands.back(), {nullptr, dependencies.waitCount, dependencies.waits});
  for (List list : lists)
    std::ranges::copy(CommandList::of(list).commandsFor(device_), std::back_inserter(commands));
  addDependencies(commands.emplace_back(), {dependencies.signal});
  submit(commands);
}

void CommandList::add(const Dependencies &dependencies, Command command) {
  requireOpen();
  addDependencies(command, dependencies);
  if (engine_)
    submit({&command, 1});
  else
    commands_.push_back(std::move(command));
}

void CommandList::submit(std::span<const Command> commands) {
  engine_->submit(commands);
  ++appended_;
  if (engine_->isSynchronous())
    synchronize(Forever);
}

bool CommandList::synchronize(uint64_t timeout) {
  require(isImmediate(), ZE_RESULT_ERROR_INVALID_ARGUMENT, "only an immediate command list can be waited for");
  End &end = *end_;
  std::unique_lock lock(end.mutex);
  if (const uint64_t appended = appended_; !end.signal || end.appended != appended) {
    const Command last{.signal = std::make_shared<Signal>()};
    engine_->submit({&last, 1});
    end.signal = last.signal;
    end.appended = appended;
  }
  const std::shared_ptr<Signal> signal = end.signal;
  lock.unlock();
  return signal->wait(timeout);
}

/// An immediate list "never needs to be closed", and programs that close one go on using it.
void CommandList::close() { isClosed_ = !engine_; }

void CommandList::reset() {
  commands_.clear();
  isClosed_ = false;
}

std::span<const Command> CommandList::commandsFor(const DeviceObject &device) const {
  require(!engine_, ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
          "an immediate command list has run already, and cannot be executed");
  require(&device == &device_, ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, "the command list is for another device");
  require(isClosed_, ZE_RESULT_ERROR_INVALID_ARGUMENT,
          "the command list is open; call zeCommandListClose before executing it");
  return commands_;
}

void fill(CommandListExpTable &table) {
  KRN_LATER_ENTRY(table.pfnCreateCloneExp, 1, 9, zeCommandListImmediateAppendCommandListsExp, appendLists);
}

void fill(ze_command_list_dditable_t &table) {
  KRN_ENTRY(table, CommandList, Create, create);
  KRN_ENTRY(table, CommandList, CreateImmediate, createImmediate);
  KRN_ENTRY(table, CommandList, Destroy, CommandList::destroy);
  KRN_ENTRY(table, CommandList, Close, close);
  KRN_ENTRY(table, CommandList, Reset, reset);
  KRN_ENTRY(table, CommandList, AppendBarrier, appendBarrier);
  KRN_ENTRY(table, CommandList, AppendMemoryRangesBarrier, appendRangesBarrier);
  KRN_ENTRY(table, CommandList, AppendSignalEvent, appendSignal);
  KRN_ENTRY(table, CommandList, AppendWaitOnEvents, appendWait);
  KRN_ENTRY(table, CommandList, AppendEventReset, appendReset);
  KRN_ENTRY(table, CommandList, AppendWriteGlobalTimestamp, appendWriteTimestamp);
  KRN_ENTRY(table, CommandList, AppendQueryKernelTimestamps, appendQueryTimestamps);
  auto &last = table.pfnAppendImageCopyFromMemoryExt;
  KRN_LATER_ENTRY(last, 1, 6, zeCommandListHostSynchronize, hostSynchronize);
  KRN_LATER_ENTRY(last, 2, 9, zeCommandListGetDeviceHandle, getDevice);
  KRN_LATER_ENTRY(last, 3, 9, zeCommandListGetContextHandle, getContext);
  KRN_LATER_ENTRY(last, 4, 9, zeCommandListGetOrdinal, getOrdinal);
  KRN_LATER_ENTRY(last, 5, 9, zeCommandListImmediateGetIndex, getIndex);
  KRN_LATER_ENTRY(last, 6, 9, zeCommandListIsImmediate, isImmediate);
  KRN_LATER_ENTRY(last, 13, 16, zeCommandListImmediateAppendCommandListsWithParameters, appendListsWithParameters);
  fillCopies(table);
  fillLaunches(table);
}

} // namespace krn::driver::api
