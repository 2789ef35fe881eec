// A context: some devices of one driver, and the memory allocated for them.
#pragma once

#include "driver/api/driver.h"

namespace krn::driver::api {

class Context : public Handled<Context, ze_context_handle_t> {
public:
  explicit Context(std::vector<DeviceObject *> devices) : devices_(std::move(devices)) {}
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;
  ~Context();

  const std::vector<DeviceObject *> &devices() const { return devices_; }
  /// Refuses one that is not this context's.
  DeviceObject &device(ze_device_handle_t handle) const;

private:
  std::vector<DeviceObject *> devices_;
};

} // namespace krn::driver::api
