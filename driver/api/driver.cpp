// zeInit and zeDriver*.
#include "driver/api/driver.h"

#include "driver/api/profile.h"
#include "driver/api/tables.h"
#include "driver/api/uuid.h"
#include "support/build_id.h"
#include "support/exit.h"
#include "support/variables.h"

#include <unistd.h>

namespace krn::driver::api {
namespace {

/// 1.14 brought a default context, which the loader (1.33) forgets to wrap when there are several drivers.
constexpr uint32_t ApiVersion = ZE_MAKE_VERSION(1, 13);
constexpr const char *MissingDevicesFunction = "krnDriverMissingDevices", *ChosenDevice = "KRN_DRIVER_DEVICE";
/// One of these is there if the system has an NVIDIA GPU: on plain Linux, under WSL and on Jetson.
constexpr std::array NvidiaDeviceFiles{"/dev/nvidiactl", "/dev/dxg", "/dev/nvhost-gpu"};

std::atomic<bool> isInitialised = false, showsCpu = false, cpuStandsIn = false;

/// The CPU's is first. Never destroyed, since a program may use them from its own static destructors.
std::span<Driver> allDrivers() {
  const DelayFork delay;
  static auto *drivers = new std::array{Driver(Driver::Kind::Cpu), Driver(Driver::Kind::Cuda)};
  return *drivers;
}

void start() {
  watchForks();
  if (const std::optional<std::string> objection = variables::objection())
    throw Error(ZE_RESULT_ERROR_UNINITIALIZED, *objection);
}

/// Loader 1.20 drops the whole library if one of its drivers has no device, and programs stop at such a driver. Under
/// Debian 12's loader, where there seems to be a GPU, we spare a program that wants only the CPU the start of CUDA.
bool showsCuda() {
  const auto exists = [](const char *path) { return access(path, F_OK) == 0; };
  if (loaderVersion <= ZE_API_VERSION_1_4 && std::ranges::any_of(NvidiaDeviceFiles, exists))
    return true;
  return !allDrivers().back().devices().empty();
}

void list(bool withCpu, bool withGpus, uint32_t *count, ze_driver_handle_t *handles) {
  const std::string chosen = variables::word(ChosenDevice);
  std::vector<Driver *> drivers;
  if (withCpu)
    drivers.push_back(&allDrivers().front());
  if (withGpus && chosen != "cpu" && showsCuda())
    drivers.insert(chosen == "gpu" ? drivers.begin() : drivers.end(), &allDrivers().back());
  answerList(count, handles, drivers.size(), [&](auto &handle, size_t i) { handle = drivers[i]->handle(); });
}

/// Whether a program that asks for GPUs alone gets the CPU, which from then on calls itself a GPU.
bool offerCpuAsGpu() {
  if (variables::word(ChosenDevice) == "cpu")
    cpuStandsIn = true;
  return presentsCpuAsGpu();
}

void init(ze_init_flags_t flags) {
  start();
  requireAtMost(flags, ZE_INIT_FLAG_GPU_ONLY | ZE_INIT_FLAG_VPU_ONLY);
  require(flags != ZE_INIT_FLAG_VPU_ONLY, ZE_RESULT_ERROR_UNINITIALIZED, "this driver has no VPU");
  if (flags == 0 || offerCpuAsGpu())
    showsCpu = true;
  else
    require(!allDrivers().back().devices().empty(), ZE_RESULT_ERROR_UNINITIALIZED,
            "only GPUs were asked for, and there is none; KRN_CPU_AS_GPU=1 presents the CPU as one");
  isInitialised = true;
}

/// ze_init_driver_type_desc_t.
struct DriverTypes {
  static constexpr uint32_t Gpu = 1, Npu = 2;
  ze_structure_type_t stype;
  const void *pNext;
  uint32_t flags;
};

/// There is no flag for a CPU, so it comes with a request for all types.
void initDrivers(uint32_t *count, ze_driver_handle_t *handles, const DriverTypes *types) {
  start();
  const uint32_t flags = nonNull(types)->flags;
  require(flags != 0, ZE_RESULT_ERROR_INVALID_ENUMERATION, "no type of driver was asked for");
  const bool wantsGpus = flags & DriverTypes::Gpu;
  const bool wantsCpu = wantsGpus && (flags > (DriverTypes::Gpu | DriverTypes::Npu) || offerCpuAsGpu());
  list(wantsCpu, wantsGpus, count, handles);
  if (wantsCpu)
    showsCpu = true;
  isInitialised = true;
}

void get(uint32_t *count, ze_driver_handle_t *handles) {
  require(isInitialised, ZE_RESULT_ERROR_UNINITIALIZED, "zeInit has not succeeded");
  list(showsCpu, true, count, handles);
}

void getApiVersion(ze_driver_handle_t driver, ze_api_version_t *version) {
  Driver::of(driver);
  *nonNull(version) = ze_api_version_t(std::min<uint32_t>(loaderVersion, ApiVersion));
}

void getProperties(ze_driver_handle_t driver, ze_driver_properties_t *out) {
  const DelayFork delay;
  const std::string kind = Driver::of(driver).kind() == Driver::Kind::Cpu ? "cpu" : "cuda " + cudaDriverVersion();
  ze_driver_properties_t &properties = cleared(out);
  std::ranges::copy(uuidOf(kind + ownBuildId()), properties.uuid.id);
  properties.driverVersion = KRN_DRIVER_VERSION;
}

void getIpcProperties(ze_driver_handle_t driver, ze_driver_ipc_properties_t *properties) {
  Driver::of(driver);
  cleared(properties);
}

void getExtensionProperties(ze_driver_handle_t driver, uint32_t *count, ze_driver_extension_properties_t *extensions) {
  Driver::of(driver);
  std::vector<const char *> names{ZE_GLOBAL_OFFSET_EXP_NAME,
                                  ZE_FLOAT_ATOMICS_EXT_NAME,
                                  ZE_EU_COUNT_EXT_NAME,
                                  ZE_IMAGE_COPY_EXT_NAME,
                                  ZE_IMAGE_QUERY_ALLOC_PROPERTIES_EXT_NAME,
                                  ZE_IMAGE_MEMORY_PROPERTIES_EXP_NAME,
                                  "ZE_extension_kernel_max_group_size_properties"};
  if (ZE_MINOR_VERSION(loaderVersion) >= 9)
    names.push_back("ZE_experimental_immediate_command_list_append");
  answerList(count, extensions, names.size(), [&](auto &extension, size_t i) {
    copyName(extension.name, names[i]);
    extension.version = ZE_MAKE_VERSION(1, 0);
  });
}

/// Under a loader before version 1.6 it is called directly, so `driver` may be the loader's own handle.
ze_result_t ZE_APICALL getLastErrorDescription(ze_driver_handle_t /*driver*/, const char **text) {
  if (!text)
    return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  *text = lastFailure();
  return ZE_RESULT_SUCCESS;
}

const char *missingDevices() noexcept {
  try {
    return allDrivers().back().missingDevices().c_str();
  } catch (...) {
    recordFailure(MissingDevicesFunction);
    return lastFailure();
  }
}

void getExtensionFunctionAddress(ze_driver_handle_t driver, const char *name, void **address) {
  Driver::of(driver);
  *nonNull(address) = nullptr;
  if (std::string_view(nonNull(name)) == "zeDriverGetLastErrorDescription")
    *address = reinterpret_cast<void *>(getLastErrorDescription);
  else if (std::string_view(name) == MissingDevicesFunction)
    *address = reinterpret_cast<void *>(missingDevices);
  else if (std::string_view(name) == "krnDriverUseExitGate")
    *address = reinterpret_cast<void *>(Compiling::useGate);
  else if (std::string_view(name) == "krnDriverStopProfile")
    *address = reinterpret_cast<void *>(stopProfile);
  require(*address, ZE_RESULT_ERROR_INVALID_ARGUMENT, "there is no extension function of that name");
}

} // namespace

bool presentsCpuAsGpu() { return cpuStandsIn || variables::isOn("KRN_CPU_AS_GPU"); }

const std::vector<DeviceObject *> &Driver::devices() {
  const DelayFork delay;
  std::call_once(search_, [this] {
    if (kind_ == Kind::Cpu)
      devices_.push_back(new DeviceObject(*this, createCpuDevice()));
    else
      for (std::unique_ptr<Device> &device : createCudaDevices(missing_))
        devices_.push_back(new DeviceObject(*this, std::move(device)));
  });
  return devices_;
}

void fill(ze_global_dditable_t &table) {
  KRN_ENTRY(table, , Init, init);
  KRN_LATER_ENTRY(table.pfnInit, 1, 10, zeInitDrivers, initDrivers);
}

void fill(ze_driver_dditable_t &table) {
  KRN_ENTRY(table, Driver, Get, get);
  KRN_ENTRY(table, Driver, GetApiVersion, getApiVersion);
  KRN_ENTRY(table, Driver, GetProperties, getProperties);
  KRN_ENTRY(table, Driver, GetIpcProperties, getIpcProperties);
  KRN_ENTRY(table, Driver, GetExtensionProperties, getExtensionProperties);
  KRN_ENTRY(table, Driver, GetExtensionFunctionAddress, getExtensionFunctionAddress);
  fillLater(&table.pfnGetExtensionFunctionAddress + 1, 6, getLastErrorDescription);
}

} // namespace krn::driver::api
