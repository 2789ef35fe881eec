// An event: a task, and where it came from.
#pragma once

#include "opencl/queue.h"

namespace krn::opencl {

class EventObject : public Object<EventObject, _cl_event, CL_INVALID_EVENT> {
public:
  EventObject(Task task, Ref<Context> context, Ref<CommandQueue> queue, cl_command_type type)
      : task(std::move(task)), context(std::move(context)), queue(std::move(queue)), type(type) {}

  const Task task;
  const Ref<Context> context;
  const Ref<CommandQueue> queue; ///< Null for a user event.
  const cl_command_type type;
};

/// The events must be of that context. `otherwise` is the code for one that is no event.
std::vector<Task> tasksOf(const Context &context, std::span<const cl_event> events, cl_int otherwise);

} // namespace krn::opencl
