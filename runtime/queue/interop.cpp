// Level Zero handles, in and out.

#include "runtime/device/drivers.h"
#include "runtime/memory/memory.h"
#include "runtime/queue/timeline.h"

#include <krn/level_zero.h>

namespace krn::ze {

using namespace runtime;

DeviceHandles handles(const Device &device) {
  DeviceState &state = *Access::state(device);
  return {state.driver, state.handle, state.context()};
}

ze_image_handle_t handle(const Image &image) { return Access::state(image)->handle.get(); }

ze_event_handle_t handle(const Event &event) {
  return Access::command(event) ? Access::command(event)->event : nullptr;
}

Device adopt(const DeviceHandles &handles) {
  if (!handles.driver || !handles.device || !handles.context)
    throw Error("adopting a device takes a driver, a device and a context");
  startedDrivers(); // The caller has started them, but we have yet to agree on exit() and fork() with our own.
  return Access::make<Device>(std::make_shared<DeviceState>(handles.driver, handles.device, handles.context));
}

Memory adopt(const Device &device, void *address, size_t bytes) {
  const auto &state = Access::state(device);
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  KRN_ZE(zeMemGetAllocProperties, state->context(), address, &properties, nullptr);
  if (properties.type == ZE_MEMORY_TYPE_UNKNOWN)
    throw Error("that address is in no allocation of the device's context");
  void *base = nullptr;
  size_t size = 0;
  KRN_ZE(zeMemGetAddressRange, state->context(), address, &base, &size);
  if (bytes > size - (static_cast<char *>(address) - static_cast<char *>(base)))
    throw Error(std::to_string(bytes) + " bytes from that address go past the end of its allocation");
  MemoryKind kind = properties.type == ZE_MEMORY_TYPE_DEVICE ? MemoryKind::Device
                    : properties.type == ZE_MEMORY_TYPE_HOST ? MemoryKind::Host
                                                             : MemoryKind::Shared;
  return Access::makeMemory(std::make_shared<Allocation>(state, kind, base, size), address, bytes);
}

Event append(const Queue &queue, const Append &command) {
  return Access::state(queue)->submit(Access::waitList(queue), [&](Slot &slot) {
    check("the appended command", command(slot.list, slot.signal, {slot.waits, slot.waitCount}));
  });
}

} // namespace krn::ze
