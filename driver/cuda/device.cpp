// NVIDIA's GPUs as devices: finding them, describing them, and their memory.
#include "driver/backend.h"
#include "driver/cuda/abi.h"
#include "driver/cuda/assembler.h"
#include "driver/cuda/kernel.h"
#include "driver/cuda/ptx.h"
#include "driver/cuda/stream.h"
#include "driver/cuda/timeline.h"

#include <llvm/ADT/StringRef.h>

#include <fstream>
#include <map>

namespace krn::driver {
namespace cuda {
namespace {

uint32_t attribute(int device, DeviceAttribute which) {
  int value = 0;
  api().deviceAttribute(&value, which, device);
  return value;
}

uint32_t architecture(int device) {
  return attribute(device, DeviceAttribute::ComputeCapabilityMajor) * 10 +
         attribute(device, DeviceAttribute::ComputeCapabilityMinor);
}

/// The number of the model on the PCI bus; 0 if that is not known, as for the GPU of a Jetson.
uint32_t pciDeviceId(int device) {
  if (int both = 0;
      api().deviceAttribute.unchecked(&both, DeviceAttribute::PciDeviceAndVendor, device) == Status::Success)
    return uint32_t(both) >> 16;
  uint32_t id = 0;
  if (char bus[32] = ""; api().deviceBus.unchecked(bus, sizeof bus - 1, device) == Status::Success)
    std::ifstream("/sys/bus/pci/devices/" + llvm::StringRef(bus).lower() + "/device") >> std::hex >> id;
  return id;
}

DeviceInfo describe(int device) {
  using enum DeviceAttribute;
  auto get = [&](DeviceAttribute which) { return attribute(device, which); };
  char name[256] = "";
  api().deviceName(name, sizeof name - 1, device);
  size_t memoryBytes = 0;
  api().deviceMemory(&memoryBytes, device);
  DeviceInfo info{.name = name,
                  .target = "sm_" + std::to_string(architecture(device)),
                  .isGpu = true,
                  .vendorId = 0x10de,
                  .deviceId = pciDeviceId(device),
                  .clockMegahertz = get(ClockKilohertz) / 1000,
                  .busBits = get(MemoryBusWidth),
                  .computeUnits = get(MultiprocessorCount),
                  .simdWidth = WarpSize,
                  .maxGroupItems = get(MaxThreadsPerBlock),
                  .maxGroupSize = {get(MaxBlockDimX), get(MaxBlockDimY), get(MaxBlockDimZ)},
                  .maxGroupCount = {get(MaxGridDimX), INT32_MAX, INT32_MAX},
                  .maxLocalBytes = get(MaxSharedMemoryPerBlockOptIn),
                  .memoryBytes = memoryBytes,
                  .cacheBytes = get(L2CacheSize),
                  .printfBytes = PrintfBytes,
                  .maxArgumentBytes = MaxKernelArgumentBytes,
                  .pagesOnDemand = get(ConcurrentManagedAccess) != 0};
  api().deviceUuid(&info.uuid, device);
  return info;
}

class CudaDevice final : public Device {
public:
  explicit CudaDevice(int device) : info_(describe(device)), context_(device) {}

  const DeviceInfo &info() const override { return info_; }
  uint64_t now() override { return hostNanoseconds(); }
  void requireUsable() const override { requireOwnProcess(); }

  void *allocate(MemoryKind kind, uint64_t bytes, uint64_t align) override {
    constexpr uint64_t NaturalAlign = 256; // Of all that CUDA allocates.
    align = std::max(align, NaturalAlign);
    uint64_t padded = std::max<uint64_t>(bytes, 1) + (align - NaturalAlign);
    if (padded < bytes)
      throw Error(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "the allocation is too large");
    requireOwnProcess();
    std::lock_guard lock(mutex_);
    Owned<void *> memory = obtain(kind, padded);
    auto *aligned = reinterpret_cast<void *>((reinterpret_cast<uintptr_t>(memory.get()) + align - 1) / align * align);
    allocations_[aligned] = {std::move(memory), padded};
    deviceBytes_ += isOnHost(kind) ? 0 : padded;
    return aligned;
  }

  void free(MemoryKind kind, void *memory) override {
    if (isInherited()) // The memory is the parent's.
      return;
    std::unique_lock lock(mutex_);
    auto allocation = allocations_.extract(memory);
    if (allocation && !isOnHost(kind))
      deviceBytes_ -= allocation.mapped().bytes;
    lock.unlock(); // Freeing waits for the device.
  }

  std::string compile(const Program &program, const KernelInfo &kernel) override {
    return assemble(context_.handle(), cudaAssembly(program, kernel), entryName(kernel));
  }

  std::unique_ptr<NativeKernel> load(const KernelInfo &kernel, const std::string &code) override {
    ContextHandle context = context_.handle();
    return std::make_unique<Kernel>(context, info_, kernel,
                                    isCubin(code) ? code : assemble(context, code, entryName(kernel)));
  }

  std::unique_ptr<Stream> createStream() override { return cuda::createStream(context_.handle()); }

private:
  struct Allocation {
    Owned<void *> memory;
    uint64_t bytes = 0;
  };

  /// Where the GPU cannot page on demand (WSL, Jetson), the host faults if it touches any managed memory while any
  /// kernel runs. Shared memory is then the host's own, which the GPU reaches in place.
  bool isOnHost(MemoryKind kind) const {
    return kind == MemoryKind::Host || (kind == MemoryKind::Shared && !info_.pagesOnDemand);
  }

  Owned<void *> obtain(MemoryKind kind, uint64_t bytes) {
    ContextHandle context = context_.handle();
    if (kind == MemoryKind::Device)
      return make(context, api().allocateDevice, api().freeDevice, bytes);
    if (!isOnHost(kind)) {
      requireRoom(bytes);
      return make(context, api().allocateManaged, api().freeDevice, bytes, MemAttachGlobal);
    }
    try {
      return make(context, api().allocateHost, api().freeHost, bytes, HostAllocPortable | HostAllocDeviceMap);
    } catch (const Error &error) {
      if (error.result() == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)
        throw Error(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, error.what());
      throw;
    }
  }

  /// CUDA grants more managed memory than the GPU has, and using it can hang the GPU. Managed memory that the GPU has
  /// not touched yet still counts as free, so what we have given out is a second bound.
  void requireRoom(uint64_t bytes) {
    Current current(context_.handle());
    size_t free = 0, total = 0;
    api().memoryInfo(&free, &total);
    uint64_t room = std::min<uint64_t>(free, total - std::min<uint64_t>(total, deviceBytes_));
    if (bytes > room)
      throw Error(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "a shared allocation of " + std::to_string(bytes) +
                                                            " bytes exceeds the " + std::to_string(room) +
                                                            " that are free on " + info_.name);
  }

  DeviceInfo info_;
  Context context_;
  std::mutex mutex_;
  std::map<void *, Allocation> allocations_;
  uint64_t deviceBytes_ = 0; ///< Of the device and shared allocations.
};

} // namespace
} // namespace cuda

std::vector<std::unique_ptr<Device>> createCudaDevices(std::string &missing) {
  std::vector<std::unique_ptr<Device>> devices;
  int count = 0;
  try {
    cuda::start();
    cuda::api().deviceCount(&count);
    if (count == 0)
      missing += "NVIDIA: its driver shows no GPU\n";
  } catch (const Error &error) {
    missing += std::string("NVIDIA: ") + error.what() + "\n";
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      int device = 0;
      cuda::api().device(&device, ordinal);
      if (cuda::architecture(device) < cuda::OldestArchitecture)
        throw Error(ZE_RESULT_ERROR_UNSUPPORTED_VERSION, "it is older than Volta (compute capability 7.0)");
      devices.push_back(std::make_unique<cuda::CudaDevice>(device));
    } catch (const Error &error) { // One GPU that does not answer must not hide the others.
      missing += "NVIDIA GPU " + std::to_string(ordinal) + ": " + error.what() + "\n";
    }
  }
  return devices;
}

} // namespace krn::driver
