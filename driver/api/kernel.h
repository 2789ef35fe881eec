// A kernel object: a loaded kernel, and the arguments and shape of its next launch.
#pragma once

#include "driver/api/module.h"
#include "driver/api/uuid.h"

namespace krn::driver::api {

class Kernel : public Handled<Kernel, ze_kernel_handle_t> {
public:
  Kernel(Module &module, std::string_view name);

  const DeviceObject &device() const { return device_; }
  const Uuid &moduleUuid() const { return moduleUuid_; }
  const std::shared_ptr<const LoadedKernel> &loaded() const { return loaded_; }

  void setArgument(uint32_t index, size_t bytes, const void *value);
  void setGroupSize(Size3 size);
  void setGlobalOffset(Size3 offset) { launch_.globalOffset = offset; }

  /// With everything but the count of groups. Refuses a launch that lacks an argument or cannot run on the device.
  LaunchRequest prepareLaunch(const DeviceObject &device) const;

  ze_kernel_indirect_access_flags_t indirectAccess = 0; ///< It has no effect, since a kernel can reach all memory.

private:
  uint64_t wordOf(ParameterInfo::Kind kind, const void *value) const;
  [[noreturn]] void refuse(ze_result_t result, const std::string &reason) const;

  Uuid moduleUuid_;
  DeviceObject &device_;
  std::shared_ptr<const LoadedKernel> loaded_;
  LaunchRequest launch_;
  /// By parameter, once it is set: the local memory that it asks for.
  std::vector<std::optional<uint64_t>> localBytes_;
};

} // namespace krn::driver::api
