// The host's end of ir/fault.h: the memory in which one launch reports a failed `assert` or check.
#pragma once

#include "runtime/device/access.h"

#include <krn/error.h>

#include <optional>

namespace krn::runtime {

class FaultBuffer {
public:
  FaultBuffer(const std::shared_ptr<DeviceState> &device, size_t parameters);

  bool hasRoomFor(size_t parameters) const;
  /// Readies it for a launch, and gives the hidden argument. `kernel` must live until the launch ends.
  void *arm(const KernelInfo &kernel, std::span<const Operand> arguments);
  /// Once the launch has ended: what it reported. The buffer is then ready for the same launch again.
  std::optional<KernelFault> take();

private:
  Memory memory_;
  const KernelInfo *kernel_ = nullptr;
};

} // namespace krn::runtime
