// Making queues, enqueueing, and the commands that only order others.
#include "opencl/queue.h"

#include "opencl/entry.h"
#include "opencl/event.h"
#include "opencl/profile.h"

namespace krn::opencl {
namespace {

/// About what a copy moves in the time that handing it to another thread takes.
constexpr size_t ShortTransferBytes = 1 << 20;

cl_command_queue make(cl_context handle, cl_device_id device, cl_command_queue_properties flags,
                      Properties<cl_queue_properties> properties) {
  Context &context = Context::of(handle);
  DeviceObject &chosen = context.device(device);
  const bool isOnDevice = flags & CL_QUEUE_ON_DEVICE;
  const cl_bitfield valid = QueueProperties | (isOnDevice ? CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT : 0);
  require(!(flags & ~valid), CL_INVALID_VALUE);
  require(isOnDevice ? flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : !properties.find(CL_QUEUE_SIZE),
          CL_INVALID_VALUE);
  require(!isOnDevice, CL_INVALID_QUEUE_PROPERTIES);
  return CommandQueue::create(context, chosen, flags, std::move(properties));
}

cl_command_queue create(cl_context context, cl_device_id device, cl_command_queue_properties flags) {
  return make(context, device, flags, {});
}

cl_command_queue createWithProperties(cl_context context, cl_device_id device, const cl_queue_properties *list) {
  const Properties<cl_queue_properties> properties(list, {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE}, CL_INVALID_VALUE);
  return make(context, device, properties.valueOr(CL_QUEUE_PROPERTIES, 0), properties);
}

Answer queueInfo(cl_command_queue handle, cl_command_queue_info name) {
  const CommandQueue &queue = CommandQueue::of(handle);
  switch (name) {
  case CL_QUEUE_CONTEXT: return queue.context->handle();
  case CL_QUEUE_DEVICE: return queue.device.handle();
  case CL_QUEUE_REFERENCE_COUNT: return queue.references();
  case CL_QUEUE_PROPERTIES: return queue.flags;
  case CL_QUEUE_PROPERTIES_ARRAY: return queue.properties.words;
  case CL_QUEUE_DEVICE_DEFAULT: return cl_command_queue{};
  case CL_QUEUE_SIZE: throw Failure{CL_INVALID_COMMAND_QUEUE}; // only a device's own queue has one
  default: throw Failure{CL_INVALID_VALUE};
  }
}

void flush(cl_command_queue queue) { CommandQueue::of(queue).scheduler.flush(); }
void finish(cl_command_queue queue) { CommandQueue::of(queue).scheduler.wait(); }

void marker(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event) {
  CommandQueue::of(queue).enqueue({CL_COMMAND_MARKER}, {count, waits, event});
}

void barrier(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event) {
  CommandQueue::of(queue).enqueue({CL_COMMAND_BARRIER}, {count, waits, event});
}

void plainMarker(cl_command_queue queue, cl_event *event) {
  CommandQueue::of(queue);
  require(event, CL_INVALID_VALUE);
  marker(queue, 0, nullptr, event);
}

void plainBarrier(cl_command_queue queue) { barrier(queue, 0, nullptr, nullptr); }

void waitForEvents(cl_command_queue queue, cl_uint count, const cl_event *waits) {
  const Context &context = *CommandQueue::of(queue).context;
  require(count != 0 && waits, CL_INVALID_VALUE);
  tasksOf(context, {waits, count}, CL_INVALID_EVENT);
  barrier(queue, count, waits, nullptr);
}

Scheduler schedulerFor(Context &context, const DeviceObject &device, cl_command_queue_properties flags) {
  const QueueOptions options{.inOrder = !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                             .timed = (flags & CL_QUEUE_PROFILING_ENABLE) || isProfiling()};
  // Events outlive their tasks' work, and must not keep the context from going.
  return Scheduler(device.device, options, [weak = context.weak_from_this()](const std::exception_ptr &failure) {
    if (const Ref<Context> owner = weak.lock())
      owner->report(failure);
  });
}

} // namespace

CommandQueue::CommandQueue(Context &context, DeviceObject &device, cl_command_queue_properties flags,
                           Properties<cl_queue_properties> properties)
    : context(context.ref()), device(device), flags(flags), properties(std::move(properties)),
      scheduler(schedulerFor(context, device, flags)), track(addTrack("queue on " + device.info.name)) {}

void CommandQueue::enqueue(Command command, const Dependencies &dependencies) {
  requireList(dependencies.count, dependencies.waits, CL_INVALID_EVENT_WAIT_LIST);
  const std::vector<Task> after =
      tasksOf(*context, {dependencies.waits, dependencies.count}, CL_INVALID_EVENT_WAIT_LIST);
  const bool isBarrier = command.type == CL_COMMAND_BARRIER;
  const Task task = scheduler.add(std::move(command.work),
                                  {.after = after,
                                   .isShort = command.pace != Pace::Long,
                                   .followsAll = after.empty() && (isBarrier || command.type == CL_COMMAND_MARKER),
                                   .isBarrier = isBarrier});
  if (isProfiling())
    recordCommand(track, task, command.type, std::move(command.details));
  if (command.pace == Pace::Blocking) {
    task.wait();
    scheduler.throwIfFailed(); // or the program would take what it read for a result
  }
  if (dependencies.eventOut)
    *dependencies.eventOut = EventObject::create(task, context, ref(), command.type);
}

Pace CommandQueue::paceOf(size_t bytes, bool touchesHost, bool isBlocking) const {
  if (isBlocking)
    return Pace::Blocking;
  const bool isSmall = bytes <= ShortTransferBytes;
  return (device.isHost() ? isSmall : !touchesHost || (isSmall && scheduler.isIdle())) ? Pace::Short : Pace::Long;
}

void addQueueCalls(Table &table) {
  table.clCreateCommandQueue = entry<create>;
  table.clCreateCommandQueueWithProperties = entry<createWithProperties>;
  table.clRetainCommandQueue = entry<CommandQueue::retain>;
  table.clReleaseCommandQueue = entry<CommandQueue::release>;
  table.clGetCommandQueueInfo = entry<queueInfo>;
  table.clFlush = entry<flush>;
  table.clFinish = entry<finish>;
  table.clEnqueueMarkerWithWaitList = entry<marker>;
  table.clEnqueueBarrierWithWaitList = entry<barrier>;
  table.clEnqueueMarker = entry<plainMarker>;
  table.clEnqueueBarrier = entry<plainBarrier>;
  table.clEnqueueWaitForEvents = entry<waitForEvents>;
}

} // namespace krn::opencl
