// Level Zero handles, in and out, for programs that also call it directly. <krn/krn.h> does not include this.
#pragma once

#include <krn/queue.h>

#include <level_zero/ze_api.h>

namespace krn::ze {

struct DeviceHandles {
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  ze_context_handle_t context;
};

// What comes out stays the library's: it is valid while the object is, and must not be destroyed or reset.
KRN_API DeviceHandles handles(const Device &device);
KRN_API ze_image_handle_t handle(const Image &image);
/// Null for an event that was never submitted.
KRN_API ze_event_handle_t handle(const Event &event);

// What goes in stays the caller's, and must outlive all that the library makes from it.
KRN_API Device adopt(const DeviceHandles &handles);
/// The bytes from `address` on, within an allocation of the device's context.
KRN_API Memory adopt(const Device &device, void *address, size_t bytes);

/// Appends the caller's own command to the queue, in its order. `command` must append something that waits for `waits`
/// and signals `signal`, such as a launch of a native kernel, or a barrier that also waits for a native event.
using Append = std::function<ze_result_t(ze_command_list_handle_t list, ze_event_handle_t signal,
                                         std::span<ze_event_handle_t> waits)>;
KRN_API Event append(const Queue &queue, const Append &command);

} // namespace krn::ze
