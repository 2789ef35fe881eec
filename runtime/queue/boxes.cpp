// Copying a box of bytes between two arrays that each have pitches of their own.

#include "runtime/memory/memory.h"
#include "runtime/queue/submitter.h"

namespace krn {
namespace {

using namespace runtime;

struct End {
  Operand array;
  Pitches pitches;

  std::byte *row(uint64_t y, uint64_t z) const {
    return static_cast<std::byte *>(array.address) + y * pitches.row + z * pitches.slice;
  }
};

End checkedEnd(const DeviceState &device, const Argument &argument, Pitches pitches, Size box) {
  Operand array = Access::open(argument);
  if (!array.isArray() || (array.allocation && (*array.allocation)->isHiddenFrom(device)))
    throw Error("each end of a box's copy must be a host array, or a buffer that the device can reach");
  if (pitches.span(box) > array.bytes)
    throw Error("a box does not fit in its " + std::to_string(array.bytes) + " bytes, or its rows overlap");
  return {array, pitches.filledIn(box)};
}

} // namespace

Event Queue::copy(const Argument &to, Pitches toPitches, const Argument &from, Pitches fromPitches, Size box) const {
  const DeviceState &device = *state_->device;
  End target = checkedEnd(device, to, toPitches, box), source = checkedEnd(device, from, fromPitches, box);
  if (target.array.isConst)
    throw Error("cannot copy into a const array");
  const uint64_t width = box.padded()[0], height = box.padded()[1], depth = box.padded()[2];
  const uint64_t bytes = width * height * depth;
  if (bytes == 0)
    return barrier();

  return state_->submit(after_, [&](Slot &slot) {
    slot.resources.keep(target.array);
    slot.resources.keep(source.array);
    if (toPitches.span(box) == bytes && fromPitches.span(box) == bytes)
      return KRN_ZE_ON(device, zeCommandListAppendMemoryCopy, slot.list, target.row(0, 0), source.row(0, 0), bytes,
                       slot.signal, slot.waitCount, slot.waits);
    if (std::max({target.pitches.slice, source.pitches.slice, depth}) <= UINT32_MAX) {
      ze_copy_region_t region{0, 0, 0, uint32_t(width), uint32_t(height), uint32_t(depth)};
      return KRN_ZE_ON(device, zeCommandListAppendMemoryCopyRegion, slot.list, target.row(0, 0), &region,
                       target.pitches.row, target.pitches.slice, source.row(0, 0), &region, source.pitches.row,
                       source.pitches.slice, slot.signal, slot.waitCount, slot.waits);
    }
    // Level Zero's pitches have 32 bits.
    for (uint64_t z = 0; z < depth; ++z)
      for (uint64_t y = 0; y < height; ++y)
        KRN_ZE_ON(device, zeCommandListAppendMemoryCopy, slot.list, target.row(y, z), source.row(y, z), width, nullptr,
                  slot.waitCount, slot.waits);
    KRN_ZE(zeCommandListAppendBarrier, slot.list, slot.signal, 0, nullptr);
  });
}

} // namespace krn
