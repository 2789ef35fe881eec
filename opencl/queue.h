// A command queue, and the one way in which every command joins it.
#pragma once

#include "opencl/context.h"

#include <krn/task.h>

namespace krn::opencl {

/// The last three arguments of most calls that enqueue.
struct Dependencies {
  cl_uint count = 0;
  const cl_event *waits = nullptr;
  cl_event *eventOut = nullptr;
};

enum class Pace {
  Short,    ///< The caller runs it, if it need not wait.
  Long,     ///< The call returns at once.
  Blocking, ///< The call returns when it has ended.
};

struct Command {
  cl_command_type type;
  Pace pace = Pace::Short;
  Scheduler::Work work;                       ///< May be empty. It holds what it needs, but no kernel object.
  std::map<std::string, std::string> details; ///< Only for a profile, where `name` is what the span is called.
};

class CommandQueue : public Object<CommandQueue, _cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
public:
  CommandQueue(Context &context, DeviceObject &device, cl_command_queue_properties flags,
               Properties<cl_queue_properties> properties);

  void enqueue(Command command, const Dependencies &dependencies);
  /// For a command that moves that many bytes. A GPU's driver holds up whoever gives it the host's own memory.
  Pace paceOf(size_t bytes, bool touchesHost, bool isBlocking = false) const;

  const Ref<Context> context;
  DeviceObject &device;
  const cl_command_queue_properties flags;
  const Properties<cl_queue_properties> properties;
  const Scheduler scheduler;
  const unsigned track; ///< In the profile.
};

} // namespace krn::opencl
