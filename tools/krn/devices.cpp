// krn devices

#include "commands.h"
#include "format.h"
#include "runtime/device/drivers.h"

#include <llvm/ADT/StringExtras.h>

#include <cstdio>
#include <optional>

namespace krn::tool {

static void print(size_t index, const Device &device, const std::optional<Device> &best) {
  const DeviceInfo &info = device.info();
  std::printf("%zu: %s: %s%s\n", index, typeName(info.type), info.name.c_str(), device == best ? " (default)" : "");
  std::printf("   %u compute units, %u lanes wide\n", info.computeUnits, info.simdWidth);
  std::printf("   memory: %s, at most %s in one buffer; %s of local memory\n", describeBytes(info.memoryBytes).c_str(),
              describeBytes(info.maxAllocationBytes).c_str(), describeBytes(info.localBytes).c_str());
  std::printf("   groups: up to %u work-items, within %u x %u x %u\n", info.maxGroupItems, info.maxGroupSize[0],
              info.maxGroupSize[1], info.maxGroupSize[2]);
  std::printf("   SPIR-V 1.%u%s%s%s\n", info.spirvMinorVersion, info.hasDoubles ? ", doubles" : "",
              info.hasImages ? ", images" : "", info.usesHostArrays ? ", host arrays in place" : "");
}

static void printMissing(const std::vector<Device> &devices) {
  constexpr uint32_t IntelVendorId = 0x8086;
  std::string reasons = runtime::missingNvidiaDevices();
  if (std::ranges::none_of(devices, [](const Device &device) {
        return device.info().type == DeviceType::Gpu && device.info().vendorId == IntelVendorId;
      }))
    reasons += "\n" + runtime::missingIntelDevices();
  for (llvm::StringRef reason : llvm::split(reasons, '\n'))
    if (!reason.empty())
      std::printf("not available: %s\n", reason.str().c_str());
}

Action devicesCommand(CommandLine &line) {
  line.footer("The default device is the one that KRN_DEVICE names (cpu, gpu or an index), else the first discrete "
              "GPU, else any GPU, else the CPU.");
  return [] {
    std::vector<Device> devices = Device::all();
    std::optional<Device> best;
    std::exception_ptr failure; // a bad KRN_DEVICE is when the list is needed most
    try {
      best = Device::best();
    } catch (const std::exception &) {
      failure = std::current_exception();
    }
    for (size_t index = 0; index < devices.size(); ++index)
      print(index, devices[index], best);
    printMissing(devices);
    if (failure)
      std::rethrow_exception(failure);
    return 0;
  };
}

} // namespace krn::tool
