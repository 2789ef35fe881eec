// Allocating memory, and taking parts of it.

#include "runtime/memory/memory.h"

namespace krn::runtime {

Allocation::~Allocation() {
  if (isOwned && device->isUsable() && CallingLoader::isPossible())
    KRN_ZE_RESULT(zeMemFree, device->context(), base);
}

bool mayShareMemory(const Operand &first, const Operand &second) {
  auto widened = [](Operand array) {
    if (array.allocation)
      array.address = (*array.allocation)->base, array.bytes = (*array.allocation)->bytes, array.isWhole = true;
    return array;
  };
  Operand a = widened(first), b = widened(second);
  if (a.isWhole && b.isWhole)
    return a.overlaps(b);
  // Nothing shows where the host's array around a span ends, unless the other argument is that array.
  return (!a.isWhole && !b.isWhole) || (a.begin() <= b.end() && b.begin() <= a.end());
}

bool canReach(const DeviceState &device, const Operand &array) {
  const Allocation *allocation = array.allocation ? array.allocation->get() : nullptr;
  if (allocation && allocation->device.get() == &device)
    return true;
  return device.info.usesHostArrays && !(allocation && allocation->isHiddenFrom(device));
}

Memory allocate(const std::shared_ptr<DeviceState> &device, MemoryKind kind, size_t bytes) {
  if (bytes == 0)
    return {};
  constexpr size_t Align = 128; // of double16
  ze_device_mem_alloc_desc_t onDevice{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  ze_host_mem_alloc_desc_t onHost{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  auto allocation = std::make_shared<Allocation>(device, kind, nullptr, bytes);
  const CallingLoader calling;
  ze_context_handle_t context = device->context();
  void *address = nullptr;
  auto require = [&](const char *call, ze_result_t result) {
    if (result != ZE_RESULT_SUCCESS)
      throw device->error(call, result, "cannot allocate " + std::to_string(bytes) + " bytes on " + device->info.name);
  };
  if (kind == MemoryKind::Device)
    require("zeMemAllocDevice", zeMemAllocDevice(context, &onDevice, bytes, Align, device->handle, &address));
  else if (kind == MemoryKind::Host)
    require("zeMemAllocHost", zeMemAllocHost(context, &onHost, bytes, Align, &address));
  else
    require("zeMemAllocShared", zeMemAllocShared(context, &onDevice, &onHost, bytes, Align, device->handle, &address));
  allocation->base = address;
  allocation->isOwned = true;
  return Access::makeMemory(std::move(allocation), address, bytes);
}

} // namespace krn::runtime

namespace krn {

void *Memory::hostAddress() const {
  if (allocation_ && allocation_->kind == MemoryKind::Device)
    throw Error("the host cannot reach device memory directly: use Queue::copy or Queue::map, or a shared buffer");
  return address_;
}

Memory Memory::part(size_t first, size_t count, size_t elementBytes) const {
  size_t size = bytes_ / elementBytes;
  if (first > size || count > size - first)
    throw Error("a slice of " + std::to_string(count) + " elements from index " + std::to_string(first) +
                " does not fit in a buffer of " + std::to_string(size));
  return runtime::Access::makeMemory(allocation_, address_ + first * elementBytes, count * elementBytes);
}

} // namespace krn
