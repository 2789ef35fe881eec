// Waiting for events, user events, callbacks and profiling.
#include "opencl/event.h"

#include "opencl/entry.h"

namespace krn::opencl {
namespace {

// OpenCL counts down to CL_COMPLETE.
cl_int statusFor(Task::Stage stage) { return CL_QUEUED - cl_int(stage); }
Task::Stage stageFor(cl_int status) { return Task::Stage(CL_QUEUED - status); }

cl_int unlessFailed(const Task &task, cl_int status) { return task.failure() ? codeOf(task.failure()) : status; }

void wait(cl_uint count, const cl_event *events) {
  require(count != 0 && events, CL_INVALID_VALUE);
  bool allSucceeded = true;
  for (const Task &task : tasksOf(*EventObject::of(events[0]).context, {events, count}, CL_INVALID_EVENT))
    allSucceeded &= statusOf([&] { task.wait(); }) == CL_SUCCESS;
  require(allSucceeded, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

Answer eventInfo(cl_event handle, cl_event_info name) {
  const EventObject &event = EventObject::of(handle);
  switch (name) {
  case CL_EVENT_COMMAND_QUEUE: return event.queue ? event.queue->handle() : nullptr;
  case CL_EVENT_CONTEXT: return event.context->handle();
  case CL_EVENT_COMMAND_TYPE: return event.type;
  case CL_EVENT_COMMAND_EXECUTION_STATUS: return unlessFailed(event.task, statusFor(event.task.stage()));
  case CL_EVENT_REFERENCE_COUNT: return event.references();
  default: throw Failure{CL_INVALID_VALUE};
  }
}

Answer profilingInfo(cl_event handle, cl_profiling_info name) {
  const EventObject &event = EventObject::of(handle);
  const bool isTimed = event.queue && (event.queue->flags & CL_QUEUE_PROFILING_ENABLE);
  require(isTimed && event.task.stage() == Task::Stage::Ended && !event.task.failure(),
          CL_PROFILING_INFO_NOT_AVAILABLE);
  auto nanoseconds = [](auto time) { return cl_ulong(std::chrono::nanoseconds(time.time_since_epoch()).count()); };
  const Task::Times times = event.task.times();
  switch (name) {
  case CL_PROFILING_COMMAND_QUEUED: return nanoseconds(times.added);
  case CL_PROFILING_COMMAND_SUBMIT: return nanoseconds(times.submitted);
  case CL_PROFILING_COMMAND_START: return nanoseconds(times.started);
  case CL_PROFILING_COMMAND_END:
  case CL_PROFILING_COMMAND_COMPLETE: return nanoseconds(times.ended);
  default: throw Failure{CL_INVALID_VALUE};
  }
}

void addCallback(cl_event handle, cl_int status, void(CL_CALLBACK *function)(cl_event, cl_int, void *), void *data) {
  const Ref<EventObject> event = EventObject::of(handle).ref();
  require(function && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
  event->task.stage(); // finds out whether a GPU has got there
  event->task.when(stageFor(status), [=] { function(event.get(), unlessFailed(event->task, status), data); });
}

cl_event createUserEvent(cl_context context) {
  return EventObject::create(Task::manual(), Context::of(context).ref(), nullptr, CL_COMMAND_USER);
}

void endUserEvent(cl_event handle, cl_int status) {
  const EventObject &event = EventObject::of(handle);
  require(event.type == CL_COMMAND_USER, CL_INVALID_EVENT);
  require(status <= CL_COMPLETE, CL_INVALID_VALUE);
  require(event.task.end(status == CL_COMPLETE ? nullptr : std::make_exception_ptr(Failure{status})),
          CL_INVALID_OPERATION);
}

} // namespace

std::vector<Task> tasksOf(const Context &context, std::span<const cl_event> events, cl_int otherwise) {
  std::vector<Task> tasks;
  tasks.reserve(events.size());
  for (cl_event handle : events) {
    const EventObject &event = EventObject::of(handle, otherwise);
    context.requireSame(*event.context);
    tasks.push_back(event.task);
  }
  return tasks;
}

void addEventCalls(Table &table) {
  table.clWaitForEvents = entry<wait>;
  table.clGetEventInfo = entry<eventInfo>;
  table.clGetEventProfilingInfo = entry<profilingInfo>;
  table.clRetainEvent = entry<EventObject::retain>;
  table.clReleaseEvent = entry<EventObject::release>;
  table.clSetEventCallback = entry<addCallback>;
  table.clCreateUserEvent = entry<createUserEvent>;
  table.clSetUserEventStatus = entry<endUserEvent>;
}

} // namespace krn::opencl
