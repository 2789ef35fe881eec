// The numbers here are those of NVIDIA's cuda.h, and on purpose not taken from the driver's own declarations.
#include "cuda.h"

#include <cstdlib>
#include <map>

MockCuda mockCuda;

namespace {

constexpr size_t MemoryBytes = 1 << 30;

template <typename T>
int answer(T *out, T value) {
  *out = value;
  return 0;
}

int allocate(void **out, size_t bytes) { return answer(out, std::aligned_alloc(256, (bytes + 255) / 256 * 256)); }

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned) { return mockCuda.initStatus; }
int cuDriverGetVersion(int *out) { return answer(out, mockCuda.version); }
int cuGetErrorName(int, const char **out) { return answer(out, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"); }
int cuGetErrorString(int, const char **out) { return answer(out, "unsupported display driver"); }
int cuDeviceGetCount(int *out) { return answer(out, 1); }
int cuDeviceTotalMem_v2(size_t *out, int) { return answer(out, MemoryBytes); }
int cuMemGetInfo_v2(size_t *free, size_t *total) { return answer(free, *total = MemoryBytes); }

int cuDeviceGetAttribute(int *out, int attribute, int) {
  std::map<int, int> values{{34, 7}, // The slot, which CUDA calls PCI_DEVICE_ID.
                            {75, mockCuda.computeCapability},
                            {89, mockCuda.hasConcurrentManagedAccess},
                            {139, 0x233010de}};
  return answer(out, values[attribute]);
}

int cuCtxPushCurrent_v2(void *) {
  ++mockCuda.contextPushes;
  return 0;
}

int cuMemAllocManaged(void **out, size_t bytes, unsigned) {
  ++mockCuda.managedAllocations;
  return allocate(out, bytes);
}

int cuMemHostAlloc(void **out, size_t bytes, unsigned flags) {
  mockCuda.mappedAllocations += (flags & 2) != 0;
  return allocate(out, bytes);
}
}
// NOLINTEND(readability-identifier-naming)
