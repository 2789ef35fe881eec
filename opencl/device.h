// A device, as OpenCL shows it.
#pragma once

#include "opencl/extensions.h"
#include "opencl/object.h"

namespace krn::opencl {

/// Of OpenCL C's largest type. A sub-buffer starts at a multiple of this.
inline constexpr size_t BufferAlignment = 128;
inline constexpr cl_command_queue_properties QueueProperties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

class DeviceObject : public Object<DeviceObject, _cl_device_id, CL_INVALID_DEVICE> {
public:
  explicit DeviceObject(const Device &device)
      : device(device), info(device.info()), capabilities(Capabilities::of(device)), offer(capabilities) {}

  cl_device_type type() const;
  /// Whether its memory is the host's, and its commands run on the host's threads.
  bool isHost() const { return info.type == DeviceType::Cpu; }
  cl_ulong maxAllocationBytes() const;
  /// In pixels, with an array's layers as the dimension after its last.
  std::array<size_t, 3> maxImageSize(cl_mem_object_type type) const;

  const Device device;
  const DeviceInfo &info;
  const Capabilities capabilities;
  const Offer offer;
};

} // namespace krn::opencl
