// The commands that copy and fill memory and images. Each copy becomes one between two boxes of bytes.
#include "driver/api/command_list.h"
#include "driver/api/image.h"
#include "driver/api/limits.h"
#include "driver/api/memory.h"
#include "driver/api/tables.h"

#include <bit>

namespace krn::driver::api {
namespace {

using List = ze_command_list_handle_t;
using EventHandle = ze_event_handle_t;

struct Box {
  uintptr_t start;
  uint64_t width, height = 1, depth = 1; ///< The width is in bytes.
  uint64_t rowPitch = 0, slicePitch = 0;

  bool isEmpty() const { return width == 0 || height == 0 || depth == 0; }
  /// From its first byte to its last.
  uint64_t span() const { return isEmpty() ? 0 : (depth - 1) * slicePitch + (height - 1) * rowPitch + width; }
  uintptr_t row(uint64_t index) const { return start + index / height * slicePitch + index % height * rowPitch; }
};

/// Walks the rows of both in order of address.
bool overlap(const Box &a, const Box &b) {
  if (a.start + a.span() <= b.start || b.start + b.span() <= a.start)
    return false;
  for (uint64_t i = 0, j = 0; i < a.height * a.depth && j < b.height * b.depth;) {
    if (a.row(i) + a.width <= b.row(j))
      ++i;
    else if (b.row(j) + b.width <= a.row(i))
      ++j;
    else
      return true;
  }
  return false;
}

/// `box.start` is an offset from `base`. Pitches that nothing uses become those of a packed box.
Box inMemory(const CommandList &list, const void *base, Box box) {
  box.start += reinterpret_cast<uintptr_t>(nonNull(base));
  if (box.height <= 1)
    box.rowPitch = box.width;
  if (box.depth <= 1)
    box.slicePitch = box.rowPitch * box.height;
  require(box.isEmpty() || (box.rowPitch >= box.width && box.slicePitch >= (box.height - 1) * box.rowPitch + box.width),
          ZE_RESULT_ERROR_INVALID_SIZE, "a pitch is smaller than the region");
  checkAccess(list.device(), reinterpret_cast<void *>(box.start), box.span());
  return box;
}

/// The whole image if there is no region.
Box inImage(const CommandList &list, ze_image_handle_t handle, const ze_image_region_t *wanted) {
  Image::of(handle).requireOn(list.device());
  const ImageDescriptor &image = Image::of(handle).descriptor();
  const ze_image_region_t region =
      wanted ? *wanted : ze_image_region_t{0, 0, 0, image.size[0], image.size[1], image.size[2]};
  const uint64_t height = std::max(region.height, 1U), depth = std::max(region.depth, 1U);
  require(uint64_t{region.originX} + region.width <= image.size[0] && region.originY + height <= image.size[1] &&
              region.originZ + depth <= image.size[2],
          ZE_RESULT_ERROR_INVALID_SIZE, "the region is not inside the image");
  const uint64_t pixelBytes = image.pixelBytes;
  const uint64_t offset =
      region.originX * pixelBytes + region.originY * image.rowPitch + region.originZ * image.slicePitch;
  return {image.data + offset, region.width * pixelBytes, height, depth, image.rowPitch, image.slicePitch};
}

/// Memory in the shape of part of an image. A pitch of 0 means no padding.
Box shapedLike(const CommandList &list, const void *memory, const Box &pixels, uint64_t rowPitch, uint64_t slicePitch) {
  rowPitch = rowPitch ? rowPitch : pixels.width;
  slicePitch = slicePitch ? slicePitch : rowPitch * pixels.height;
  return inMemory(list, memory, {0, pixels.width, pixels.height, pixels.depth, rowPitch, slicePitch});
}

void appendCopy(CommandList &list, const Box &to, const Box &from, const Dependencies &dependencies) {
  require(to.width == from.width && to.height == from.height && to.depth == from.depth, ZE_RESULT_ERROR_INVALID_SIZE,
          "the two regions differ in size");
  if (to.isEmpty())
    return list.append(dependencies, {});
  require(!overlap(to, from), ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "the source and the destination overlap");
  const CopyRegion region{to.width, to.height, to.depth, to.rowPitch, to.slicePitch, from.rowPitch, from.slicePitch};
  list.append(dependencies, [region, to = to.start, from = from.start](Stream &stream) {
    stream.copy(reinterpret_cast<void *>(to), reinterpret_cast<const void *>(from), region);
  });
}

void copy(List handle, void *to, const void *from, size_t bytes, EventHandle signal, uint32_t waitCount,
          EventHandle *waits) {
  CommandList &list = CommandList::of(handle);
  appendCopy(list, inMemory(list, to, {0, bytes}), inMemory(list, from, {0, bytes}), {signal, waitCount, waits});
}

void copyFromContext(List list, void *to, ze_context_handle_t context, const void *from, size_t bytes,
                     EventHandle signal, uint32_t waitCount, EventHandle *waits) {
  Context::of(context);
  copy(list, to, from, bytes, signal, waitCount, waits);
}

Box boxOf(const ze_copy_region_t *region, uint64_t rowPitch, uint64_t slicePitch) {
  const bool isFlat = nonNull(region)->depth == 0;
  const uint64_t offset = region->originX + region->originY * rowPitch + (isFlat ? 0 : region->originZ * slicePitch);
  return {offset, region->width, region->height, isFlat ? 1 : region->depth, rowPitch, slicePitch};
}

void copyRegion(List handle, void *to, const ze_copy_region_t *toRegion, uint32_t toRowPitch, uint32_t toSlicePitch,
                const void *from, const ze_copy_region_t *fromRegion, uint32_t fromRowPitch, uint32_t fromSlicePitch,
                EventHandle signal, uint32_t waitCount, EventHandle *waits) {
  CommandList &list = CommandList::of(handle);
  appendCopy(list, inMemory(list, to, boxOf(toRegion, toRowPitch, toSlicePitch)),
             inMemory(list, from, boxOf(fromRegion, fromRowPitch, fromSlicePitch)), {signal, waitCount, waits});
}

void copyImageRegion(List handle, ze_image_handle_t to, ze_image_handle_t from, const ze_image_region_t *toRegion,
                     const ze_image_region_t *fromRegion, EventHandle signal, uint32_t waitCount, EventHandle *waits) {
  CommandList &list = CommandList::of(handle);
  require(Image::of(to).descriptor().pixelBytes == Image::of(from).descriptor().pixelBytes,
          ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, "the two images differ in format");
  appendCopy(list, inImage(list, to, toRegion), inImage(list, from, fromRegion), {signal, waitCount, waits});
}

void copyImage(List list, ze_image_handle_t to, ze_image_handle_t from, EventHandle signal, uint32_t waitCount,
               EventHandle *waits) {
  copyImageRegion(list, to, from, nullptr, nullptr, signal, waitCount, waits);
}

void readImagePitched(List handle, void *to, ze_image_handle_t from, const ze_image_region_t *region, uint32_t rowPitch,
                      uint32_t slicePitch, EventHandle signal, uint32_t waitCount, EventHandle *waits) {
  CommandList &list = CommandList::of(handle);
  const Box pixels = inImage(list, from, region);
  appendCopy(list, shapedLike(list, to, pixels, rowPitch, slicePitch), pixels, {signal, waitCount, waits});
}

void writeImagePitched(List handle, ze_image_handle_t to, const void *from, const ze_image_region_t *region,
                       uint32_t rowPitch, uint32_t slicePitch, EventHandle signal, uint32_t waitCount,
                       EventHandle *waits) {
  CommandList &list = CommandList::of(handle);
  const Box pixels = inImage(list, to, region);
  appendCopy(list, pixels, shapedLike(list, from, pixels, rowPitch, slicePitch), {signal, waitCount, waits});
}

void readImage(List list, void *to, ze_image_handle_t from, const ze_image_region_t *region, EventHandle signal,
               uint32_t waitCount, EventHandle *waits) {
  readImagePitched(list, to, from, region, 0, 0, signal, waitCount, waits);
}

void writeImage(List list, ze_image_handle_t to, const void *from, const ze_image_region_t *region, EventHandle signal,
                uint32_t waitCount, EventHandle *waits) {
  writeImagePitched(list, to, from, region, 0, 0, signal, waitCount, waits);
}

void fillMemory(List handle, void *to, const void *pattern, size_t patternBytes, size_t bytes, EventHandle signal,
                uint32_t waitCount, EventHandle *waits) {
  CommandList &list = CommandList::of(handle);
  require(std::has_single_bit(patternBytes) && patternBytes <= MaxFillPatternBytes, ZE_RESULT_ERROR_INVALID_SIZE,
          "the size of a pattern must be a power of two, and at most 128");
  checkAccess(list.device(), to, bytes);
  const auto *first = static_cast<const std::byte *>(nonNull(pattern));
  // The stream fills whole patterns. What is left over is filled byte by byte.
  list.append({signal, waitCount, waits}, [to, bytes, unit = std::vector(first, first + patternBytes)](Stream &stream) {
    const size_t whole = bytes - bytes % unit.size();
    if (whole != 0)
      stream.fill(to, unit, whole);
    for (size_t i = whole; i < bytes; ++i)
      stream.fill(static_cast<std::byte *>(to) + i, {&unit[i - whole], 1}, 1);
  });
}

// The specification lets a driver ignore these two hints.

void prefetch(List handle, const void *start, size_t bytes) {
  const CommandList &list = CommandList::of(handle);
  list.requireOpen();
  checkAccess(list.device(), start, bytes);
}

void advise(List list, ze_device_handle_t device, const void *start, size_t bytes, ze_memory_advice_t advice) {
  DeviceObject::of(device);
  requireAtMost(advice, ZE_MEMORY_ADVICE_BIAS_UNCACHED + 2); // Later versions add two, about system memory.
  prefetch(list, start, bytes);
}

} // namespace

void fillCopies(ze_command_list_dditable_t &table) {
  KRN_ENTRY(table, CommandList, AppendMemoryCopy, copy);
  KRN_ENTRY(table, CommandList, AppendMemoryCopyFromContext, copyFromContext);
  KRN_ENTRY(table, CommandList, AppendMemoryCopyRegion, copyRegion);
  KRN_ENTRY(table, CommandList, AppendMemoryFill, fillMemory);
  KRN_ENTRY(table, CommandList, AppendImageCopy, copyImage);
  KRN_ENTRY(table, CommandList, AppendImageCopyRegion, copyImageRegion);
  KRN_ENTRY(table, CommandList, AppendImageCopyToMemory, readImage);
  KRN_ENTRY(table, CommandList, AppendImageCopyFromMemory, writeImage);
  KRN_ENTRY(table, CommandList, AppendImageCopyToMemoryExt, readImagePitched);
  KRN_ENTRY(table, CommandList, AppendImageCopyFromMemoryExt, writeImagePitched);
  KRN_ENTRY(table, CommandList, AppendMemoryPrefetch, prefetch);
  KRN_ENTRY(table, CommandList, AppendMemAdvise, advise);
}

} // namespace krn::driver::api
