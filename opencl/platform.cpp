// The platform and its devices are never destroyed, so they serve the host's static destructors too.
#include "opencl/platform.h"

#include "opencl/entry.h"

#include <krn/diagnosis.h>
#include <krn/error.h>

namespace krn::opencl {

const char *const Version = "OpenCL 3.0 krn " KRN_VERSION, *const DriverVersion = KRN_VERSION;

namespace {

/// A variable that is set wrongly leaves the platform without devices, rather than being ignored.
std::vector<DeviceObject *> findDevices() {
  std::vector<DeviceObject *> devices;
  try {
    Profile::requested();
    const Device best = Device::best();
    devices.push_back(new DeviceObject(best));
    for (const Device &device : Device::all())
      if (device != best)
        devices.push_back(new DeviceObject(device));
  } catch (const Error &error) {
    tellUser(error.what());
  }
  return devices;
}

void getPlatforms(cl_uint room, cl_platform_id *platforms, cl_uint *countOut) {
  require(platforms || countOut, CL_INVALID_VALUE);
  deliverList({Platform::instance().handle()}, room, platforms, countOut);
}

/// Null stands for this platform.
void check(cl_platform_id platform) {
  if (platform)
    Platform::of(platform);
}

Answer platformInfo(cl_platform_id platform, cl_platform_info name) {
  check(platform);
  switch (name) {
  case CL_PLATFORM_PROFILE: return FullProfile;
  case CL_PLATFORM_VERSION: return Version;
  case CL_PLATFORM_NUMERIC_VERSION: return NumericVersion;
  case CL_PLATFORM_NAME: return "krn";
  case CL_PLATFORM_VENDOR: return Vendor;
  case CL_PLATFORM_EXTENSIONS: return joinNames(platformExtensions());
  case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return platformExtensions();
  case CL_PLATFORM_HOST_TIMER_RESOLUTION: return cl_ulong{1};
  case CL_PLATFORM_ICD_SUFFIX_KHR: return "KRN";
  default: throw Failure{CL_INVALID_VALUE};
  }
}

void getDevices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *countOut) {
  check(platform);
  require(devices ? room != 0 : countOut != nullptr, CL_INVALID_VALUE);
  if (countOut)
    *countOut = 0;
  deliverList(Platform::devices(type), room, devices, countOut);
}

void *extensionFunction(const char *name) {
  const Table &table = dispatchTable();
  auto row = [](std::string_view called, auto *function) {
    return std::pair(called, reinterpret_cast<void *>(function));
  };
  for (auto [called, function] :
       {row("clIcdGetPlatformIDsKHR", table.clGetPlatformIDs), row("clGetPlatformInfo", table.clGetPlatformInfo),
        row("clCreateCommandQueueWithPropertiesKHR", table.clCreateCommandQueueWithProperties),
        row("clCreateProgramWithILKHR", table.clCreateProgramWithIL),
        row("clGetKernelSubGroupInfoKHR", table.clGetKernelSubGroupInfo)})
    if (name && name == called)
      return function;
  return nullptr;
}

void *platformFunction(cl_platform_id platform, const char *name) {
  return platform == Platform::instance().handle() ? extensionFunction(name) : nullptr;
}

// The compiler is part of the library, so there is nothing to unload.
void unloadCompiler() {}
void unloadPlatformCompiler(cl_platform_id platform) { Platform::of(platform); }

} // namespace

Platform &Platform::instance() {
  static auto &platform = *new Platform;
  return platform;
}

std::vector<cl_device_id> Platform::devices(cl_device_type type) {
  constexpr cl_device_type Known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                   CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  // Programs say "any" with the bits above those too.
  require(type & Known, CL_INVALID_DEVICE_TYPE);
  static const auto &all = *new std::vector(findDevices());
  std::vector<cl_device_id> chosen;
  for (DeviceObject *device : all)
    if ((type & device->type()) || ((type & CL_DEVICE_TYPE_DEFAULT) && device == all.front()))
      chosen.push_back(device);
  require(!chosen.empty(), CL_DEVICE_NOT_FOUND);
  return chosen;
}

void addPlatformCalls(Table &table) {
  table.clGetPlatformIDs = entry<getPlatforms>;
  table.clGetPlatformInfo = entry<platformInfo>;
  table.clGetDeviceIDs = entry<getDevices>;
  table.clGetExtensionFunctionAddress = extensionFunction;
  table.clGetExtensionFunctionAddressForPlatform = platformFunction;
  table.clUnloadCompiler = entry<unloadCompiler>;
  table.clUnloadPlatformCompiler = entry<unloadPlatformCompiler>;
}

} // namespace krn::opencl
