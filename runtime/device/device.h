// What stands behind a Device: its handles, its limits and a context of its own.
#pragma once

#include "runtime/device/ze_call.h"

#include <krn/device.h>
#include <krn/image.h>

#include <map>
#include <mutex>
#include <tuple>

/// As KRN_ZE, and the error has what the driver of `device` can say about it.
#define KRN_ZE_ON(device, function, ...) (device).check(#function, KRN_ZE_RESULT(function, __VA_ARGS__))

namespace krn::runtime {

inline constexpr uint32_t NvidiaVendorId = 0x10de;

/// Throws an Error if one of krn's environment variables has a value that it cannot have.
void checkVariables();

class DeviceState {
public:
  /// Given a context, the device is an adopted one. Otherwise it makes its own at first need, and is never destroyed.
  DeviceState(ze_driver_handle_t driver, ze_device_handle_t handle, ze_context_handle_t context = nullptr);

  /// False for a GPU that a parent process started: no GPU's driver survives fork().
  bool isUsable() const { return forks_ == forkCount() || info.type == DeviceType::Cpu; }
  void requireUsable() const;
  ze_context_handle_t context();
  ze_sampler_handle_t sampler(const Sampler &sampler);
  /// Text that differs between any two devices or drivers that might not take the same native code.
  std::string identity() const;
  /// For a call that has just failed on this thread, with the driver's own words if it has any.
  DriverError error(const char *call, ze_result_t result, std::string detail = {}) const;
  void check(const char *call, ze_result_t result) const {
    if (result != ZE_RESULT_SUCCESS) [[unlikely]]
      throw error(call, result);
  }
  /// Whether libze_krn.so drives it.
  bool isOurs() const { return info.type == DeviceType::Cpu || info.vendorId == NvidiaVendorId; }

  const ze_driver_handle_t driver;
  const ze_device_handle_t handle;
  const bool isAdopted;
  DeviceInfo info;
  uint32_t computeOrdinal = 0;                     ///< The group of queues that can launch kernels.
  bool hasHostAtomics = false;                     ///< Its kernels can use atomics on host memory.
  std::vector<std::string_view> missingExtensions; ///< Of OpenCL C.
  std::vector<unsigned> subGroupSizes;
  std::once_flag hasLoadedCode, hasLoadedCompiler;
  size_t maxFillPatternBytes = 0;
  uint64_t cacheBytes = 0; ///< Of the last level.
  uint64_t nanosecondsPerTick = 1, timestampMask = ~0ULL;

private:
  void readProperties();
  void readLimits();
  void chooseQueueGroup();

  const uint32_t forks_ = forkCount();
  std::string model_;
  std::once_flag hasContext_;
  ze_context_handle_t context_;
  ForkSafeMutex samplersMutex_;
  std::map<std::tuple<Addressing, Filter, bool>, Owned<ze_sampler_handle_t, zeSamplerDestroy>> samplers_;
};

} // namespace krn::runtime
