// One compiled form of a kernel on one device. Only one thread at a time may use it.
#pragma once

#include "passes/launch/specialise.h"
#include "runtime/queue/submitter.h"

namespace krn::runtime {

/// How a launch is cut into groups.
struct Geometry {
  ir::Size3 groupSize{}, offset{};
  ze_group_count_t groupCount{};
};

class Variant {
public:
  /// Has the driver compile the kernel of `module`, if it has not yet.
  Variant(const KernelInfo &kernel, std::shared_ptr<DeviceState> device, OwnedModule module);

  /// Remembers the last answer, so a repeated launch asks the driver nothing.
  const Geometry &geometry(const Range &range);
  /// Sets the kernel's arguments and group size, and appends the launch.
  void append(Slot &slot, const Range &range, std::span<const Operand> arguments);

  /// For the cache; empty if the driver will not give it.
  std::string nativeBinary() const;

  std::optional<passes::Grid> grid; ///< What is launched in place of the caller's range.
  std::string explanation;

private:
  ir::Size3 chooseGroupSize(const Range &range, const ir::Size3 &global) const;
  void setArgument(uint32_t index, const Operand &argument);
  void setGeometry(const Geometry &geometry);

  const KernelInfo &kernel_;
  std::shared_ptr<DeviceState> device_;
  OwnedModule module_;
  Owned<ze_kernel_handle_t, zeKernelDestroy> handle_;
  bool canFail_ = false;
  uint64_t localBytes_ = 0;
  std::optional<Range> lastRange_;
  Geometry lastGeometry_, driverGeometry_;
};

} // namespace krn::runtime
