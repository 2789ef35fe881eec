// Level Zero's drivers and devices. The library holds two drivers, so that a program that stops at the first, the
// CPU's, need not start CUDA. They last as long as the process.
#pragma once

#include "driver/api/entry.h"
#include "driver/backend.h"
#include "support/fork.h"

#include <atomic>
#include <mutex>

namespace krn::driver::api {

class Driver;

struct DeviceObject : Handled<DeviceObject, ze_device_handle_t> {
  Driver &driver;
  std::unique_ptr<Device> backEnd;
  std::atomic<bool> isLost = false;

  DeviceObject(Driver &driver, std::unique_ptr<Device> backEnd) : driver(driver), backEnd(std::move(backEnd)) {}
  const DeviceInfo &info() const { return backEnd->info(); }
  /// Whether the groups of a launch may wait for each other. On the CPU those of every launch may.
  bool isCooperative() const { return !info().isGpu; }
  void requireCooperative() const {
    require(isCooperative(), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "only the CPU runs cooperative kernels");
  }

  /// Does `work` on this device, and notes if that shows it to be lost.
  template <typename Work>
  auto watch(Work work) {
    try {
      return work();
    } catch (const Error &error) {
      if (error.result() == ZE_RESULT_ERROR_DEVICE_LOST)
        isLost = true;
      throw;
    }
  }
  void requireAlive() const {
    backEnd->requireUsable();
    require(!isLost, ZE_RESULT_ERROR_DEVICE_LOST, "a kernel faulted on this device");
  }
};

class Driver : public Handled<Driver, ze_driver_handle_t> {
public:
  enum class Kind : uint8_t { Cpu, Cuda };

  explicit Driver(Kind kind) : kind_(kind) {}
  Kind kind() const { return kind_; }
  /// Looks for them at the first call.
  const std::vector<DeviceObject *> &devices();
  /// A line for each device that could not be used, or for the reason that there is none.
  const std::string &missingDevices() { return devices(), missing_; }

private:
  Kind kind_;
  std::once_flag search_;
  std::string missing_;
  std::vector<DeviceObject *> devices_;
};

/// Whether the CPU calls itself a GPU, for programs that take nothing else.
bool presentsCpuAsGpu();

} // namespace krn::driver::api
