// The part of the CUDA driver API that we call. It is declared here and found with dlopen, so that neither building nor
// running needs CUDA.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace krn::driver::cuda {

enum class Status : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  InvalidImage = 200,
  NoBinaryForGpu = 209,
  InvalidPtx = 218,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  LaunchTimeout = 702,
  Assert = 710,
  HardwareStackError = 714,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  InvalidAddressSpace = 717,
  InvalidPc = 718,
  LaunchFailed = 719,
  NotSupported = 801,
};

enum class DeviceAttribute : int {
  MaxThreadsPerBlock = 1,
  MaxBlockDimX = 2,
  MaxBlockDimY = 3,
  MaxBlockDimZ = 4,
  MaxGridDimX = 5,
  ClockKilohertz = 13,
  MultiprocessorCount = 16,
  MemoryBusWidth = 37,
  L2CacheSize = 38,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  ConcurrentManagedAccess = 89,
  MaxSharedMemoryPerBlockOptIn = 97,
  PciDeviceAndVendor = 139, ///< From CUDA 12.8.
};

enum class FunctionAttribute : int {
  MaxThreadsPerBlock = 0,
  SharedSizeBytes = 1,
  LocalSizeBytes = 3,
  MaxDynamicSharedSizeBytes = 8,
};

enum class JitOption : int { ErrorLogBuffer = 5, ErrorLogBufferSize = 6, OptimisationLevel = 7 };

inline constexpr unsigned StreamNonBlocking = 1, EventDefault = 0, EventDisableTiming = 2, MemAttachGlobal = 1,
                          HostAllocPortable = 1, HostAllocDeviceMap = 2, JitInputPtx = 1, MemoryTypeUnified = 4;

using ContextHandle = struct OpaqueContext *;
using ModuleHandle = struct OpaqueModule *;
using FunctionHandle = struct OpaqueFunction *;
using StreamHandle = struct OpaqueStream *;
using EventHandle = struct OpaqueEvent *;
using LinkHandle = struct OpaqueLink *;

/// CUDA_MEMCPY2D.
struct Copy2d {
  struct End {
    size_t x = 0, y = 0;
    unsigned memoryType = MemoryTypeUnified;
    const void *host = nullptr, *address = nullptr, *array = nullptr;
    size_t pitch = 0;
  };
  End from, to;
  size_t width = 0, height = 0;
};

// Each call's name here, its symbol, and its parameters. Device addresses are pointers, as addressing is unified.
// clang-format off
#define KRN_CUDA_CALLS(CALL) \
  CALL(init, cuInit, unsigned flags) \
  CALL(errorName, cuGetErrorName, Status, const char **) \
  CALL(errorString, cuGetErrorString, Status, const char **) \
  CALL(deviceCount, cuDeviceGetCount, int *) \
  CALL(device, cuDeviceGet, int *, int ordinal) \
  CALL(deviceName, cuDeviceGetName, char *, int capacity, int device) \
  CALL(deviceUuid, cuDeviceGetUuid_v2, std::array<uint8_t, 16> *, int device) \
  CALL(deviceBus, cuDeviceGetPCIBusId, char *, int capacity, int device) \
  CALL(deviceMemory, cuDeviceTotalMem_v2, size_t *, int device) \
  CALL(deviceAttribute, cuDeviceGetAttribute, int *, DeviceAttribute, int device) \
  CALL(retainPrimaryContext, cuDevicePrimaryCtxRetain, ContextHandle *, int device) \
  CALL(pushContext, cuCtxPushCurrent_v2, ContextHandle) \
  CALL(popContext, cuCtxPopCurrent_v2, ContextHandle *) \
  CALL(memoryInfo, cuMemGetInfo_v2, size_t *free, size_t *total) \
  CALL(allocateDevice, cuMemAlloc_v2, void **, size_t) \
  CALL(allocateManaged, cuMemAllocManaged, void **, size_t, unsigned flags) \
  CALL(allocateHost, cuMemHostAlloc, void **, size_t, unsigned flags) \
  CALL(freeDevice, cuMemFree_v2, void *) \
  CALL(freeHost, cuMemFreeHost, void *) \
  CALL(copy, cuMemcpyAsync, void *to, const void *from, size_t, StreamHandle) \
  CALL(copy2d, cuMemcpy2DAsync_v2, const Copy2d *, StreamHandle) \
  CALL(fill8, cuMemsetD8Async, void *, uint8_t, size_t count, StreamHandle) \
  CALL(fill32, cuMemsetD32Async, void *, uint32_t, size_t count, StreamHandle) \
  CALL(createLink, cuLinkCreate_v2, unsigned count, JitOption *, void **values, LinkHandle *) \
  CALL(addToLink, cuLinkAddData_v2, LinkHandle, unsigned type, const void *, size_t, const char *name, \
       unsigned count, JitOption *, void **values) \
  CALL(completeLink, cuLinkComplete, LinkHandle, void **cubin, size_t *) \
  CALL(destroyLink, cuLinkDestroy, LinkHandle) \
  CALL(loadModule, cuModuleLoadData, ModuleHandle *, const void *) \
  CALL(unloadModule, cuModuleUnload, ModuleHandle) \
  CALL(function, cuModuleGetFunction, FunctionHandle *, ModuleHandle, const char *name) \
  CALL(functionAttribute, cuFuncGetAttribute, int *, FunctionAttribute, FunctionHandle) \
  CALL(setFunctionAttribute, cuFuncSetAttribute, FunctionHandle, FunctionAttribute, int) \
  CALL(residentBlocks, cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, FunctionHandle, int threads, size_t shared) \
  CALL(launch, cuLaunchKernel, FunctionHandle, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, \
       unsigned blockY, unsigned blockZ, unsigned sharedBytes, StreamHandle, const void **parameters, void **extra) \
  CALL(callOnHost, cuLaunchHostFunc, StreamHandle, void (*)(void *), void *) \
  CALL(createStream, cuStreamCreate, StreamHandle *, unsigned flags) \
  CALL(queryStream, cuStreamQuery, StreamHandle) \
  CALL(waitForStream, cuStreamSynchronize, StreamHandle) \
  CALL(destroyStream, cuStreamDestroy_v2, StreamHandle) \
  CALL(createEvent, cuEventCreate, EventHandle *, unsigned flags) \
  CALL(recordEvent, cuEventRecord, EventHandle, StreamHandle) \
  CALL(queryEvent, cuEventQuery, EventHandle) \
  CALL(waitForEvent, cuEventSynchronize, EventHandle) \
  CALL(elapsedTime, cuEventElapsedTime, float *milliseconds, EventHandle start, EventHandle end) \
  CALL(destroyEvent, cuEventDestroy_v2, EventHandle)
// clang-format on

/// Throws the Error that corresponds to `status`, unless that is success. `detail` ends its message.
void check(Status status, const char *symbol, const char *detail = "");

template <typename Signature>
struct Call;

/// Calling one throws if it fails; `unchecked` gives the status instead.
template <typename... Parameters>
struct Call<void(Parameters...)> {
  const char *symbol;
  Status (*unchecked)(Parameters...) = nullptr;
  void operator()(Parameters... arguments) const { check(unchecked(arguments...), symbol); }
};

struct Api {
#define KRN_DECLARE(name, symbol, ...) Call<void(__VA_ARGS__)> name{#symbol};
  KRN_CUDA_CALLS(KRN_DECLARE)
#undef KRN_DECLARE
};

/// Loads NVIDIA's driver and starts it, the first time. Throws an Error with the reason if that cannot be done.
void start();

/// Only after `start`.
const Api &api();

/// Whether CUDA was started by a process that this one is a fork of. Any call may then hang.
bool isInherited();
/// Throws if it was.
void requireOwnProcess();

} // namespace krn::driver::cuda
