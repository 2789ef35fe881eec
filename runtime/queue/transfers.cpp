// Copying, filling and mapping.

#include "runtime/memory/memory.h"
#include "runtime/queue/submitter.h"

#include <algorithm>

namespace krn {

using namespace runtime;

/// The device that alone can reach `operand`, if that is not `user`.
static std::shared_ptr<DeviceState> foreignOwner(const Operand &operand, const DeviceState &user) {
  if (operand.image && (*operand.image)->device.get() != &user)
    return (*operand.image)->device;
  return operand.allocation && (*operand.allocation)->isHiddenFrom(user) ? (*operand.allocation)->device : nullptr;
}

static size_t bytesOf(const Operand &operand) { return operand.image ? (*operand.image)->bytes : operand.bytes; }

static void checkCopy(const Operand &to, const Operand &from) {
  for (const Operand *end : {&to, &from})
    if (!end->isArray() && !end->image)
      throw Error("each end of a copy must be a buffer, a host array or an image");
  if (to.image && from.image)
    throw Error("cannot copy from an image straight to an image: go through a buffer");
  if (to.isConst)
    throw Error("cannot copy into a const array");
  if (bytesOf(to) != bytesOf(from))
    throw Error("cannot copy " + std::to_string(bytesOf(from)) + " bytes into " + std::to_string(bytesOf(to)) +
                ": the sizes must be the same");
  if (to.overlaps(from))
    throw Error("the two ends of a copy overlap");
}

static void appendCopy(const DeviceState &device, Slot &slot, const Operand &to, const Operand &from) {
  slot.resources.keep(to);
  slot.resources.keep(from);
  // Without a region, Intel's driver before 24.17 copies only the first layer of an array.
  const ImageState *image = to.image ? to.image->get() : from.image ? from.image->get() : nullptr;
  const auto [width, height, depth] = (image ? image->size : Size()).padded();
  const ze_image_region_t whole{.width = uint32_t(width), .height = uint32_t(height), .depth = uint32_t(depth)};
  if (to.image)
    KRN_ZE_ON(device, zeCommandListAppendImageCopyFromMemory, slot.list, (*to.image)->handle.get(), from.address,
              &whole, slot.signal, slot.waitCount, slot.waits);
  else if (from.image)
    KRN_ZE_ON(device, zeCommandListAppendImageCopyToMemory, slot.list, to.address, (*from.image)->handle.get(), &whole,
              slot.signal, slot.waitCount, slot.waits);
  else
    KRN_ZE_ON(device, zeCommandListAppendMemoryCopy, slot.list, to.address, from.address, to.bytes, slot.signal,
              slot.waitCount, slot.waits);
}

Event Queue::copy(const Argument &to, const Argument &from) const {
  Operand target = Access::open(to), source = Access::open(from);
  checkCopy(target, source);
  if (bytesOf(target) == 0)
    return barrier();
  auto targetOwner = foreignOwner(target, *state_->device), sourceOwner = foreignOwner(source, *state_->device);
  if (!targetOwner && !sourceOwner)
    return state_->submit(after_, [&](Slot &slot) { appendCopy(*state_->device, slot, target, source); });

  // Another device's memory: go through the host, and wait.
  runningTimeline(*this, "a copy between devices");
  wait();
  std::vector<std::byte> staging(bytesOf(target));
  (sourceOwner ? Queue(Access::make<Device>(sourceOwner)) : *this).copy(staging, from).wait();
  (targetOwner ? Queue(Access::make<Device>(targetOwner)) : *this).copy(to, staging).wait();
  return barrier();
}

Event Queue::fillBytes(const Argument &array, std::span<const std::byte> pattern) const {
  Operand target = Access::open(array);
  if (!target.isArray() || target.isConst || pattern.empty())
    throw Error("a fill takes a buffer or a host array that is not const, and a pattern that is not empty");
  if (target.bytes == 0)
    return barrier();
  if (!canReach(*state_->device, target))
    throw Error("cannot fill memory that belongs to another device, or to the host");
  if (target.bytes % pattern.size() != 0)
    throw Error("cannot fill a buffer that ends in part of an element");
  auto kept = std::make_shared<std::vector<std::byte>>(pattern.begin(), pattern.end());
  bool isNative = std::has_single_bit(pattern.size()) && pattern.size() <= state_->device->maxFillPatternBytes;

  auto append = [&](Slot &slot) {
    slot.resources.keep(target);
    slot.resources.kept.push_back(kept);
    if (isNative)
      return KRN_ZE(zeCommandListAppendMemoryFill, slot.list, target.address, kept->data(), kept->size(), target.bytes,
                    slot.signal, slot.waitCount, slot.waits);
    // Copy one element, then double what is there until the buffer is full.
    auto *bytes = static_cast<std::byte *>(target.address);
    KRN_ZE(zeCommandListAppendMemoryCopy, slot.list, bytes, kept->data(), kept->size(), nullptr, slot.waitCount,
           slot.waits);
    for (size_t filled = kept->size(); filled < target.bytes; filled *= 2) {
      KRN_ZE(zeCommandListAppendBarrier, slot.list, nullptr, 0, nullptr);
      KRN_ZE(zeCommandListAppendMemoryCopy, slot.list, bytes + filled, bytes, std::min(filled, target.bytes - filled),
             nullptr, 0, nullptr);
    }
    KRN_ZE(zeCommandListAppendBarrier, slot.list, slot.signal, 0, nullptr);
  };
  return state_->submit(after_, append, CommandKind::Fill);
}

void Queue::mapBytes(const Memory &memory, const std::function<void(void *)> &use) const {
  wait();
  Operand operand = Access::open(memory);
  if (!operand.allocation || (*operand.allocation)->kind != MemoryKind::Device)
    return use(operand.address);
  Memory staging = runtime::allocate(state_->device, MemoryKind::Host, memory.bytes());
  copy(staging, memory).wait();
  use(staging.address());
  copy(memory, staging).wait();
}

} // namespace krn
