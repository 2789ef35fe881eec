// The devices of every Level Zero driver.
#pragma once

#include <krn/api.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace krn {

enum class DeviceType { Cpu, Gpu, Other };

/// Only the library makes one, and later releases may add members at the end.
struct DeviceInfo {
  std::string name;
  DeviceType type = DeviceType::Other;
  uint32_t vendorId = 0;
  uint32_t computeUnits = 0, simdWidth = 0;
  uint32_t maxGroupItems = 0;
  std::array<uint32_t, 3> maxGroupSize{}, maxGroupCount{};
  uint64_t localBytes = 0, memoryBytes = 0, maxAllocationBytes = 0;
  unsigned spirvMinorVersion = 0; ///< It takes SPIR-V 1.0 to 1.N.
  bool hasDoubles = false, hasImages = false;
  bool usesHostArrays = false; ///< Its kernels reach the program's own arrays in place.
  bool hasHalves = false;      ///< It has arithmetic on `half`.
  bool isIntegrated = false;   ///< It shares the host's memory and chip.
};

class KRN_API Device {
public:
  static std::vector<Device> all();
  /// The one that the variable KRN_DEVICE names, else the first discrete GPU, else any GPU, else the CPU.
  static Device best();
  /// The CPU.
  static Device host();
  /// `cpu`, `gpu`, or an index into `all()`.
  static Device find(std::string_view name);

  const DeviceInfo &info() const;
  bool operator==(const Device &) const = default;

private:
  friend runtime::Access;
  explicit Device(std::shared_ptr<runtime::DeviceState> state) : state_(std::move(state)) {}
  std::shared_ptr<runtime::DeviceState> state_;
};

} // namespace krn
