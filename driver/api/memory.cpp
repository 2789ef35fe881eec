// zeMem*.
#include "driver/api/memory.h"

#include "driver/api/tables.h"

#include <unistd.h>

#include <bit>
#include <map>

namespace krn::driver::api {
namespace {

constexpr uint64_t MinAlignment = 128; // That of OpenCL C's largest type.

struct Allocation {
  std::byte *start;
  uint64_t bytes;
  MemoryKind kind;
  const Context *context;
  DeviceObject *allocator;
  ze_device_handle_t device; ///< The one that the caller named, if any.
  uint64_t id = 0;

  void release() const { allocator->backEnd->free(kind, start); }
};

class Registry {
public:
  void add(Allocation allocation) {
    const std::lock_guard lock(mutex_);
    allocation.id = ++count_;
    allocations_.insert_or_assign(allocation.start, allocation);
  }

  std::optional<Allocation> containing(const void *address) const {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.lower_bound(address);
    if (found == allocations_.end() || !std::less<>()(address, found->second.start + found->second.bytes))
      return std::nullopt;
    return found->second;
  }

  /// Removes the allocation that starts at `start`, or with a null `start` any one of the context's. Programs free
  /// memory through another context than its own, which Intel's driver lets pass.
  std::optional<Allocation> take(const Context &context, const void *start) {
    const std::lock_guard lock(mutex_);
    const auto isOwn = [&](const auto &entry) { return entry.second.context == &context; };
    const auto found = start ? allocations_.find(start) : std::ranges::find_if(allocations_, isOwn);
    if (found == allocations_.end())
      return std::nullopt;
    return allocations_.extract(found).mapped();
  }

private:
  mutable ForkSafeMutex mutex_;
  std::map<const void *, Allocation, std::greater<>> allocations_;
  uint64_t count_ = 0;
};

/// One for the process, so that a copy can tell whose memory it was given.
Registry &registry = *new Registry;

void allocate(const Context &context, ze_device_handle_t device, MemoryKind kind, size_t bytes, size_t align,
              void **out) {
  *nonNull(out) = nullptr;
  require(!context.devices().empty(), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the context has no device");
  DeviceObject &allocator = device ? context.device(device) : *context.devices().front();
  require(bytes != 0, ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "an allocation cannot be empty");
  require(align == 0 || std::has_single_bit(align), ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
          "the alignment is not a power of two");
  if (kind == MemoryKind::Host)
    require(bytes <= PTRDIFF_MAX, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "the allocation is larger than any memory");
  else
    require(bytes <= allocator.info().memoryBytes, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
            "the allocation is larger than the device's memory");
  *out = allocator.backEnd->allocate(kind, bytes, std::max(align, MinAlignment));
  registry.add({static_cast<std::byte *>(*out), bytes, kind, &context, &allocator, device});
}

void refuseExternalMemory(const void *chain) {
  refuseExtensions(chain, {ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD,
                           ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD});
}

/// Programs name memories that the device lacks, which Intel's driver lets pass. They get the one that there is.
void check(const ze_device_mem_alloc_desc_t *description) {
  requireAtMost(nonNull(description)->flags, 0x7);
  refuseExternalMemory(description->pNext);
}

void check(const ze_host_mem_alloc_desc_t *description) {
  requireAtMost(nonNull(description)->flags, 0x1F);
  refuseExternalMemory(description->pNext);
}

void allocShared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *onDevice,
                 const ze_host_mem_alloc_desc_t *onHost, size_t bytes, size_t align, ze_device_handle_t device,
                 void **out) {
  check(onDevice);
  check(onHost);
  allocate(Context::of(context), device, MemoryKind::Shared, bytes, align, out);
}

void allocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *description, size_t bytes, size_t align,
                 ze_device_handle_t device, void **out) {
  check(description);
  allocate(Context::of(context), DeviceObject::of(device).handle(), MemoryKind::Device, bytes, align, out);
}

void allocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *description, size_t bytes, size_t align,
               void **out) {
  check(description);
  allocate(Context::of(context), nullptr, MemoryKind::Host, bytes, align, out);
}

void freeOne(ze_context_handle_t context, void *start) {
  const std::optional<Allocation> allocation = registry.take(Context::of(context), nonNull(start));
  require(allocation.has_value(), ZE_RESULT_ERROR_INVALID_ARGUMENT, "the pointer is not the start of an allocation");
  allocation->release();
}

/// Programs ask through another context too, which is answered if it has the allocation's device.
std::optional<Allocation> find(ze_context_handle_t context, const void *address) {
  const std::vector<DeviceObject *> &devices = Context::of(context).devices();
  const std::optional<Allocation> allocation = registry.containing(nonNull(address));
  return allocation && std::ranges::count(devices, allocation->allocator) != 0 ? allocation : std::nullopt;
}

ze_memory_type_t typeOf(MemoryKind kind) {
  if (kind == MemoryKind::Host)
    return ZE_MEMORY_TYPE_HOST;
  return kind == MemoryKind::Device ? ZE_MEMORY_TYPE_DEVICE : ZE_MEMORY_TYPE_SHARED;
}

void getAllocProperties(ze_context_handle_t context, const void *address, ze_memory_allocation_properties_t *out,
                        ze_device_handle_t *device) {
  const std::optional<Allocation> allocation = find(context, address);
  ze_memory_allocation_properties_t &properties = cleared(out);
  refuseExternalMemory(properties.pNext);
  if (device)
    *device = allocation ? allocation->device : nullptr;
  if (!allocation)
    return;
  properties.type = typeOf(allocation->kind);
  properties.id = allocation->id;
  properties.pageSize = sysconf(_SC_PAGESIZE);
}

void getAddressRange(ze_context_handle_t context, const void *address, void **start, size_t *bytes) {
  const std::optional<Allocation> allocation = find(context, address);
  require(allocation.has_value(), ZE_RESULT_ERROR_INVALID_ARGUMENT,
          "the pointer is in no allocation of the context's devices");
  if (start)
    *start = allocation->start;
  if (bytes)
    *bytes = allocation->bytes;
}

} // namespace

void checkAccess(const DeviceObject &device, const void *start, uint64_t bytes) {
  const std::optional<Allocation> allocation = registry.containing(nonNull(start));
  if (!allocation)
    return;
  const uint64_t room = allocation->start + allocation->bytes - static_cast<const std::byte *>(start);
  if (bytes > room)
    throw Error(ZE_RESULT_ERROR_INVALID_SIZE, "the range has " + std::to_string(bytes) +
                                                  " bytes, but its allocation ends after " + std::to_string(room));
  const bool isOnGpu = allocation->kind == MemoryKind::Device && allocation->allocator->info().isGpu;
  require(!isOnGpu || device.info().isGpu, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the CPU cannot reach a GPU's own memory");
}

void freeAll(const Context &context) noexcept {
  while (const std::optional<Allocation> allocation = registry.take(context, nullptr)) {
    try {
      allocation->release();
    } catch (...) {
      recordFailure("zeContextDestroy");
    }
  }
}

void fill(ze_mem_dditable_t &table) {
  KRN_ENTRY(table, Mem, AllocShared, allocShared);
  KRN_ENTRY(table, Mem, AllocDevice, allocDevice);
  KRN_ENTRY(table, Mem, AllocHost, allocHost);
  KRN_ENTRY(table, Mem, Free, freeOne);
  KRN_ENTRY(table, Mem, GetAllocProperties, getAllocProperties);
  KRN_ENTRY(table, Mem, GetAddressRange, getAddressRange);
}

} // namespace krn::driver::api
