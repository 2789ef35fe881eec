// zeDevice*: what a device says about itself.
#include "driver/api/driver.h"
#include "driver/api/limits.h"
#include "driver/api/tables.h"
#include "driver/api/uuid.h"

namespace krn::driver::api {
namespace {

const DeviceInfo &infoOf(ze_device_handle_t device) { return DeviceObject::of(device).info(); }

void get(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *handles) {
  const std::vector<DeviceObject *> &devices = Driver::of(driver).devices();
  answerList(count, handles, devices.size(), [&](auto &handle, size_t i) { handle = devices[i]->handle(); });
}

void getSubDevices(ze_device_handle_t device, uint32_t *count, ze_device_handle_t * /*handles*/) {
  DeviceObject::of(device);
  *nonNull(count) = 0;
}

void getRootDevice(ze_device_handle_t device, ze_device_handle_t *root) {
  DeviceObject::of(device);
  *nonNull(root) = nullptr;
}

void getProperties(ze_device_handle_t device, ze_device_properties_t *out) {
  const DeviceInfo &info = infoOf(device);
  ze_device_properties_t &properties = cleared(out);
  properties.type = info.isGpu || presentsCpuAsGpu() ? ZE_DEVICE_TYPE_GPU : ZE_DEVICE_TYPE_CPU;
  properties.vendorId = info.vendorId;
  properties.deviceId = info.deviceId;
  properties.flags = info.pagesOnDemand ? ZE_DEVICE_PROPERTY_FLAG_ONDEMANDPAGING : 0;
  if (!info.isGpu)
    properties.flags |= ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
  properties.coreClockRate = info.clockMegahertz;
  properties.maxMemAllocSize = info.memoryBytes;
  properties.maxHardwareContexts = 1;
  properties.physicalEUSimdWidth = info.simdWidth;
  properties.numThreadsPerEU = properties.numEUsPerSubslice = properties.numSlices = 1;
  properties.numSubslicesPerSlice = info.computeUnits;
  // The clock counts nanoseconds. Version 1.2 asks for ticks a second, and 1.0 for the length of a tick.
  properties.timerResolution = properties.stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? 1'000'000'000 : 1;
  // Programs compute `(1 << bits) - 1` as a mask, which would overflow at 64.
  properties.timestampValidBits = properties.kernelTimestampValidBits = 63;
  std::ranges::copy(info.uuid, properties.uuid.id);
  copyName(properties.name, info.name);
  if (auto *units = findExtension<ze_eu_count_ext_t>(properties.pNext, ZE_STRUCTURE_TYPE_EU_COUNT_EXT))
    units->numTotalEUs = info.computeUnits;
}

void getComputeProperties(ze_device_handle_t device, ze_device_compute_properties_t *out) {
  const DeviceInfo &info = infoOf(device);
  ze_device_compute_properties_t &properties = cleared(out);
  properties.maxTotalGroupSize = info.maxGroupItems;
  properties.maxGroupSizeX = info.maxGroupSize[0];
  properties.maxGroupSizeY = info.maxGroupSize[1];
  properties.maxGroupSizeZ = info.maxGroupSize[2];
  properties.maxGroupCountX = info.maxGroupCount[0];
  properties.maxGroupCountY = info.maxGroupCount[1];
  properties.maxGroupCountZ = info.maxGroupCount[2];
  properties.maxSharedLocalMemory = info.maxLocalBytes;
  properties.subGroupSizes[properties.numSubGroupSizes++] = info.simdWidth; // What a kernel gets unless it asks.
  for (const uint32_t size : SubGroupSizes)
    if (size != info.simdWidth)
      properties.subGroupSizes[properties.numSubGroupSizes++] = size;
}

void getModuleProperties(ze_device_handle_t device, ze_device_module_properties_t *out) {
  const DeviceInfo &info = infoOf(device);
  ze_device_module_properties_t &properties = cleared(out);
  properties.spirvVersionSupported = ZE_MAKE_VERSION(1, 4);
  properties.flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS |
                     ZE_DEVICE_MODULE_FLAG_DP4A;
  properties.fp16flags = properties.fp32flags = properties.fp64flags =
      ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_FMA;
  properties.maxArgumentsSize = info.maxArgumentBytes;
  properties.printfBufferSize = std::min<uint64_t>(info.printfBytes, INT32_MAX);
  std::ranges::copy(uuidOf(info.target), properties.nativeKernelSupported.id);
  if (auto *atomics = findExtension<ze_float_atomic_ext_properties_t>(properties.pNext,
                                                                      ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES)) {
    atomics->fp16Flags = 0;
    atomics->fp32Flags = atomics->fp64Flags =
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
  }
}

void getQueueGroupProperties(ze_device_handle_t device, uint32_t *count, ze_command_queue_group_properties_t *groups) {
  const bool isCooperative = DeviceObject::of(device).isCooperative();
  answerList(count, groups, QueueGroups, [&](auto &group, size_t ordinal) {
    group.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    if (ordinal == 0)
      group.flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                     (isCooperative ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS : 0);
    group.maxMemoryFillPatternSize = MaxFillPatternBytes;
    group.numQueues = 1;
  });
}

void getMemoryProperties(ze_device_handle_t device, uint32_t *count, ze_device_memory_properties_t *memories) {
  const DeviceInfo &info = infoOf(device);
  answerList(count, memories, 1, [&](auto &memory, size_t) {
    cleared(&memory).totalSize = info.memoryBytes;
    memory.maxBusWidth = info.busBits;
    copyName(memory.name, info.isGpu ? "GPU memory" : "system memory");
  });
}

void getMemoryAccessProperties(ze_device_handle_t device, ze_device_memory_access_properties_t *out) {
  const bool isGpu = infoOf(device).isGpu;
  constexpr ze_memory_access_cap_flags_t Exclusive = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  constexpr ze_memory_access_cap_flags_t All =
      Exclusive | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
  ze_device_memory_access_properties_t &properties = cleared(out);
  properties.hostAllocCapabilities = properties.deviceAllocCapabilities = isGpu ? Exclusive : All;
  properties.sharedSingleDeviceAllocCapabilities = properties.sharedCrossDeviceAllocCapabilities =
      isGpu ? Exclusive : All;
  properties.sharedSystemAllocCapabilities = isGpu ? 0 : All;
}

void getCacheProperties(ze_device_handle_t device, uint32_t *count, ze_device_cache_properties_t *caches) {
  const DeviceInfo &info = infoOf(device);
  answerList(count, caches, 1, [&](auto &cache, size_t) { cleared(&cache).cacheSize = info.cacheBytes; });
}

void getImageProperties(ze_device_handle_t device, ze_device_image_properties_t *out) {
  const DeviceInfo &info = infoOf(device);
  ze_device_image_properties_t &properties = cleared(out);
  properties.maxImageDims1D = properties.maxImageDims2D = MaxImageSide;
  properties.maxImageDims3D = MaxImageSide3d;
  properties.maxImageBufferSize = MaxImageBufferBytes;
  properties.maxImageArraySlices = MaxImageLayers;
  properties.maxSamplers = properties.maxReadImageArgs = properties.maxWriteImageArgs = info.maxArgumentBytes / 8;
}

void getExternalMemoryProperties(ze_device_handle_t device, ze_device_external_memory_properties_t *properties) {
  DeviceObject::of(device);
  cleared(properties);
}

bool isSame(ze_device_handle_t device, ze_device_handle_t peer) {
  return &DeviceObject::of(device) == &DeviceObject::of(peer);
}

void getP2pProperties(ze_device_handle_t device, ze_device_handle_t peer, ze_device_p2p_properties_t *properties) {
  cleared(properties).flags =
      isSame(device, peer) ? ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS | ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS : 0;
}

void canAccessPeer(ze_device_handle_t device, ze_device_handle_t peer, ze_bool_t *answer) {
  *nonNull(answer) = isSame(device, peer);
}

void getStatus(ze_device_handle_t device) { DeviceObject::of(device).requireAlive(); }

void getGlobalTimestamps(ze_device_handle_t device, uint64_t *hostTime, uint64_t *deviceTime) {
  *nonNull(deviceTime) = DeviceObject::of(device).backEnd->now();
  *nonNull(hostTime) = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace

void fill(ze_device_dditable_t &table) {
  KRN_ENTRY(table, Device, Get, get);
  KRN_ENTRY(table, Device, GetSubDevices, getSubDevices);
  KRN_ENTRY(table, Device, GetProperties, getProperties);
  KRN_ENTRY(table, Device, GetComputeProperties, getComputeProperties);
  KRN_ENTRY(table, Device, GetModuleProperties, getModuleProperties);
  KRN_ENTRY(table, Device, GetCommandQueueGroupProperties, getQueueGroupProperties);
  KRN_ENTRY(table, Device, GetMemoryProperties, getMemoryProperties);
  KRN_ENTRY(table, Device, GetMemoryAccessProperties, getMemoryAccessProperties);
  KRN_ENTRY(table, Device, GetCacheProperties, getCacheProperties);
  KRN_ENTRY(table, Device, GetImageProperties, getImageProperties);
  KRN_ENTRY(table, Device, GetExternalMemoryProperties, getExternalMemoryProperties);
  KRN_ENTRY(table, Device, GetP2PProperties, getP2pProperties);
  KRN_ENTRY(table, Device, CanAccessPeer, canAccessPeer);
  KRN_ENTRY(table, Device, GetStatus, getStatus);
  KRN_ENTRY(table, Device, GetGlobalTimestamps, getGlobalTimestamps);
  KRN_LATER_ENTRY(table.pfnGetGlobalTimestamps, 4, 7, zeDeviceGetRootDevice, getRootDevice);
}

} // namespace krn::driver::api
