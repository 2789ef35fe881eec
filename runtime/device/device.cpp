// Listing devices, choosing one, and reading its limits.

#include "runtime/device/device.h"

#include "runtime/device/access.h"
#include "runtime/device/drivers.h"
#include "support/build_id.h"
#include "support/own_driver.h"
#include "support/variables.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <optional>

namespace krn::runtime {

void checkVariables() {
  if (std::optional<std::string> objection = variables::objection())
    throw Error(*objection);
}

/// Makes the two calls of a count query.
template <typename Item, typename Owner>
static std::vector<Item> listOf(const char *call, ze_result_t (*query)(Owner, uint32_t *, Item *), Owner owner,
                                Item blank = {}) {
  uint32_t count = 0;
  check(call, query(owner, &count, nullptr));
  std::vector<Item> items(count, blank);
  if (count)
    check(call, query(owner, &count, items.data()));
  return items;
}

DeviceState::DeviceState(ze_driver_handle_t driver, ze_device_handle_t handle, ze_context_handle_t context)
    : driver(driver), handle(handle), isAdopted(context), context_(context) {
  readProperties();
  readLimits();
  chooseQueueGroup();
}

void DeviceState::readProperties() {
  ze_device_properties_t device{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  KRN_ZE(zeDeviceGetProperties, handle, &device);
  info.name = device.name;
  info.type = device.type == ZE_DEVICE_TYPE_CPU   ? DeviceType::Cpu
              : device.type == ZE_DEVICE_TYPE_GPU ? DeviceType::Gpu
                                                  : DeviceType::Other;
  info.vendorId = device.vendorId;
  info.isIntegrated = device.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
  info.computeUnits = std::max(1U, device.numSlices * device.numSubslicesPerSlice * device.numEUsPerSubslice);
  info.simdWidth = device.physicalEUSimdWidth;
  info.maxAllocationBytes = device.maxMemAllocSize;
  nanosecondsPerTick = device.timerResolution;
  if (device.kernelTimestampValidBits - 1 < 63)
    timestampMask = (1ULL << device.kernelTimestampValidBits) - 1;

  ze_driver_properties_t properties{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  KRN_ZE(zeDriverGetProperties, driver, &properties);
  model_ = llvm::join_items(' ', info.name, llvm::utohexstr(device.vendorId), llvm::utohexstr(device.deviceId),
                            llvm::utostr(info.simdWidth), llvm::utohexstr(properties.driverVersion));
  if (isOurs()) // Intel's driver puts the time at which it started into its UUID.
    model_ += llvm::toHex(properties.uuid.id);
}

void DeviceState::readLimits() {
  ze_device_cache_properties_t cache{ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES};
  if (uint32_t one = 1; KRN_ZE_RESULT(zeDeviceGetCacheProperties, handle, &one, &cache) == ZE_RESULT_SUCCESS)
    cacheBytes = cache.cacheSize;

  ze_device_compute_properties_t compute{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  KRN_ZE(zeDeviceGetComputeProperties, handle, &compute);
  info.maxGroupItems = compute.maxTotalGroupSize;
  info.maxGroupSize = {compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ};
  info.maxGroupCount = {compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ};
  info.localBytes = compute.maxSharedLocalMemory;
  subGroupSizes.assign(compute.subGroupSizes, compute.subGroupSizes + compute.numSubGroupSizes);

  ze_device_module_properties_t module{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  KRN_ZE(zeDeviceGetModuleProperties, handle, &module);
  info.spirvMinorVersion = ZE_MINOR_VERSION(module.spirvVersionSupported);
  model_ += llvm::toHex(module.nativeKernelSupported.id);
  info.hasDoubles = module.flags & ZE_DEVICE_MODULE_FLAG_FP64;
  info.hasHalves = module.flags & ZE_DEVICE_MODULE_FLAG_FP16;

  for (const auto &memory : listOf("zeDeviceGetMemoryProperties", zeDeviceGetMemoryProperties, handle,
                                   {ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES}))
    info.memoryBytes += memory.totalSize;

  ze_device_image_properties_t images{ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
  info.hasImages = zeDeviceGetImageProperties(handle, &images) == ZE_RESULT_SUCCESS && images.maxImageDims2D;
  ze_device_memory_access_properties_t access{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  info.usesHostArrays = zeDeviceGetMemoryAccessProperties(handle, &access) == ZE_RESULT_SUCCESS &&
                        (access.sharedSystemAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW);
  const std::pair<bool, std::string_view> optional[] = {
      {info.hasDoubles, "cl_khr_fp64"},
      {info.hasHalves, "cl_khr_fp16"},
      {info.hasImages, "__opencl_c_images"},
      {module.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS, "cl_khr_int64_base_atomics"}};
  for (auto [isPresent, extension] : optional)
    if (!isPresent)
      missingExtensions.push_back(extension);
  hasHostAtomics = isOurs() || (access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC);
}

void DeviceState::chooseQueueGroup() {
  auto groups = listOf("zeDeviceGetCommandQueueGroupProperties", zeDeviceGetCommandQueueGroupProperties, handle,
                       {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES});
  for (const auto &group : groups) {
    if (group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) {
      computeOrdinal = &group - groups.data();
      maxFillPatternBytes = group.maxMemoryFillPatternSize;
      return;
    }
  }
}

void DeviceState::requireUsable() const {
  if (!CallingLoader::isPossible())
    throw Error("the process is exiting, and Level Zero's loader has gone");
  if (!isUsable())
    throw Error(info.name + " cannot be used in a child of fork(), because its parent had started the GPU's driver: " +
                "use the CPU, fork before the first use of a device, or start a new process");
}

ze_context_handle_t DeviceState::context() {
  requireUsable();
  if (!isAdopted)
    std::call_once(hasContext_, [&] {
      const DelayFork delayFork;
      // Naming the device spares a program that uses only the CPU the start-up of the driver's GPUs.
      ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
      ze_device_handle_t only = handle;
      if (KRN_ZE_RESULT(zeContextCreateEx, driver, &description, 1, &only, &context_) != ZE_RESULT_SUCCESS)
        KRN_ZE(zeContextCreate, driver, &description, &context_);
    });
  return context_;
}

ze_sampler_handle_t DeviceState::sampler(const Sampler &sampler) {
  static constexpr ze_sampler_address_mode_t Modes[] = {ZE_SAMPLER_ADDRESS_MODE_NONE, ZE_SAMPLER_ADDRESS_MODE_CLAMP,
                                                        ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                                        ZE_SAMPLER_ADDRESS_MODE_REPEAT, ZE_SAMPLER_ADDRESS_MODE_MIRROR};
  std::lock_guard lock(samplersMutex_);
  auto &native = samplers_[{sampler.addressing, sampler.filter, sampler.normalised}];
  if (!native) {
    auto filter = sampler.filter == Filter::Linear ? ZE_SAMPLER_FILTER_MODE_LINEAR : ZE_SAMPLER_FILTER_MODE_NEAREST;
    ze_sampler_desc_t description{ZE_STRUCTURE_TYPE_SAMPLER_DESC, nullptr, Modes[int(sampler.addressing)], filter,
                                  sampler.normalised};
    KRN_ZE(zeSamplerCreate, context(), handle, &description, Into(native));
  }
  return native.get();
}

std::string DeviceState::identity() const { return model_ + " " + libraryBuildId("libze_krn"); }

DriverError DeviceState::error(const char *call, ze_result_t result, std::string detail) const {
  const CallingLoader calling;
  void *describe = nullptr;
  const char *text = nullptr;
  if (isOurs() &&
      !KRN_ZE_RESULT(zeDriverGetExtensionFunctionAddress, driver, "zeDriverGetLastErrorDescription", &describe) &&
      !reinterpret_cast<ze_result_t (*)(ze_driver_handle_t, const char **)>(describe)(driver, &text) && *text)
    detail += (detail.empty() ? "" : ": ") + std::string(text);
  return {call, result, detail};
}

/// Null for a device that has no answers about running kernels, as an NPU may not.
static std::shared_ptr<DeviceState> describe(ze_driver_handle_t driver, ze_device_handle_t handle) {
  try {
    return std::make_shared<DeviceState>(driver, handle);
  } catch (const DriverError &error) {
    if (error.result() != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
      throw;
    return nullptr;
  }
}

/// Calls `isWanted` on each device in turn. A driver is asked for its devices only when the search gets that far,
/// since that starts its GPUs. The list is never destroyed, so it serves the host's static destructors too.
static std::optional<Device> findDevice(llvm::function_ref<bool(const Device &)> isWanted) {
  checkVariables();
  const std::vector<ze_driver_handle_t> &drivers = startedDrivers();
  const DelayFork delayFork;
  struct Known {
    std::mutex mutex;
    size_t driversAsked = 0;
    std::vector<Device> devices;
  };
  static auto &known = *new Known;
  std::lock_guard lock(known.mutex);
  for (size_t index = 0;; ++index) {
    while (index == known.devices.size()) {
      if (known.driversAsked == drivers.size())
        return std::nullopt;
      const LoadingDrivers loading; // A driver may load more libraries as it lists its devices.
      ze_driver_handle_t driver = drivers[known.driversAsked++];
      for (ze_device_handle_t handle : listOf("zeDeviceGet", zeDeviceGet, driver))
        if (std::shared_ptr<DeviceState> device = describe(driver, handle))
          known.devices.push_back(Access::make<Device>(std::move(device)));
    }
    if (isWanted(known.devices[index]))
      return known.devices[index];
  }
}

/// A discrete GPU is usually much the faster, so it comes ahead of an integrated one.
static std::optional<Device> bestOfType(DeviceType type) {
  auto isOfType = [&](const Device &device) { return device.info().type == type; };
  auto isDiscrete = [&](const Device &device) { return isOfType(device) && !device.info().isIntegrated; };
  std::optional<Device> discrete = type == DeviceType::Gpu ? findDevice(isDiscrete) : std::nullopt;
  return discrete ? discrete : findDevice(isOfType);
}

/// Our driver always has a CPU, so without one it was not loaded.
[[noreturn]] static void refuseMissing(const std::string &what) {
  if (bestOfType(DeviceType::Cpu))
    throw Error("there is no " + what + "; `krn devices` lists those that there are");
  throw Error("there is no " + what + ". If this program calls zeInit itself, the loader did not see krn's driver: " +
              "call krn::Device::all() before zeInit, or add " + ownDriverPath() + " to ZE_ENABLE_ALT_DRIVERS");
}

} // namespace krn::runtime

namespace krn {

using namespace runtime;

std::vector<Device> Device::all() {
  std::vector<Device> devices;
  findDevice([&](const Device &device) {
    devices.push_back(device);
    return false;
  });
  return devices;
}

Device Device::best() {
  if (std::string name = variables::word("KRN_DEVICE"); !name.empty())
    return find(name);
  for (DeviceType type : {DeviceType::Gpu, DeviceType::Cpu, DeviceType::Other})
    if (auto device = bestOfType(type))
      return *device;
  refuseMissing("Level Zero device");
}

Device Device::host() { return find("cpu"); }

Device Device::find(std::string_view name) {
  if (name == "cpu" || name == "gpu") {
    if (auto device = bestOfType(name == "cpu" ? DeviceType::Cpu : DeviceType::Gpu))
      return *device;
    refuseMissing(llvm::StringRef(name).upper() + " device");
  }
  size_t index = 0;
  if (llvm::StringRef(name).getAsInteger(10, index))
    throw Error("'" + std::string(name) + "' names no device: use cpu, gpu or an index from `krn devices`");
  if (auto device = findDevice([&](const Device &) { return index-- == 0; }))
    return *device;
  refuseMissing("device " + std::string(name));
}

const DeviceInfo &Device::info() const { return state_->info; }

} // namespace krn
