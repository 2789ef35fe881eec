// What stands behind a Queue: something that takes commands, to run them (Timeline) or to record them (Recorder).
#pragma once

#include "runtime/device/device.h"
#include "runtime/queue/fault_buffer.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <functional>

namespace krn::runtime {

/// What commands need for as long as they may be running.
struct Resources {
  std::vector<std::shared_ptr<const void>> kept;
  std::vector<std::shared_ptr<const void>> printingKernels; ///< After `kept`, which holds their programs.
  std::vector<std::shared_ptr<FaultBuffer>> faultBuffers;
  std::shared_ptr<FaultBuffer> spareFaultBuffer;  ///< From an earlier use.
  std::function<void(double seconds)> onMeasured; ///< Hears of a measured command that has ended well.

  void keep(const Operand &operand);
  FaultBuffer &addFaultBuffer(const std::shared_ptr<DeviceState> &device, size_t parameters);
};

/// Where one command goes. It must wait for `waits` and signal `signal`.
struct Slot {
  ze_command_list_handle_t list;
  ze_event_handle_t signal;
  uint32_t waitCount;
  ze_event_handle_t *waits;
  Resources &resources;
};

using Events = std::span<const Event>;

enum class CommandKind : uint8_t {
  Plain,
  Fill,
  Measured, ///< The device times it, whether the queue is timed or not.
  Barrier,  ///< It ends only after all before it, and all later ones wait for it.
};

class Submitter {
public:
  explicit Submitter(std::shared_ptr<DeviceState> device) : device(std::move(device)) {}
  Submitter(const Submitter &) = delete;
  virtual ~Submitter() = default;

  virtual Event submit(Events after, llvm::function_ref<void(Slot &)> append,
                       CommandKind kind = CommandKind::Plain) = 0;
  /// Null for a recorder.
  virtual Timeline *timeline() { return nullptr; }

  Event barrier(Events after);

  const std::shared_ptr<DeviceState> device;
};

/// The timeline of a queue that runs its commands; for a recording one, an Error that names `action`.
Timeline &runningTimeline(const Queue &queue, const char *action);

} // namespace krn::runtime
