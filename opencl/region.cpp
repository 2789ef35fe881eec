// The specification's rules for origins, regions and pitches.
#include "opencl/region.h"

#include "opencl/image.h"

namespace krn::opencl {
namespace {

Box checkedBox(const size_t *origin, const size_t *box) {
  require(origin && box && box[0] != 0 && box[1] != 0 && box[2] != 0, CL_INVALID_VALUE);
  return {box[0], box[1], box[2]};
}

/// a * b + c
size_t multiplyAdd(size_t a, size_t b, size_t c = 0) {
  require(!__builtin_mul_overflow(a, b, &a) && !__builtin_add_overflow(a, c, &c), CL_INVALID_VALUE);
  return c;
}

Pitches checkedPitches(Pitches given, const Box &box) {
  const size_t row = given.row ? given.row : box[0], least = multiplyAdd(row, box[1]);
  const size_t slice = given.slice ? given.slice : least;
  require(row >= box[0] && slice >= least && slice % row == 0, CL_INVALID_VALUE);
  return {row, slice};
}

size_t offsetOf(const Box &origin, Pitches pitches) {
  return multiplyAdd(origin[2], pitches.slice, multiplyAdd(origin[1], pitches.row, origin[0]));
}

Region inMemory(MemoryObject &memory, const Box &origin, const Box &box, Pitches pitches) {
  return {memory.ref(), memory.spanOf(offsetOf(origin, pitches), pitches.span(sizeOf(box))), box, pitches};
}

} // namespace

Region Region::ofBuffer(MemoryObject &buffer, size_t offset, const Box &box) {
  return inMemory(buffer, {offset, 0, 0}, box, Pitches().filledIn(sizeOf(box)));
}

Region Region::ofRectangle(MemoryObject &buffer, const size_t *origin, const size_t *box, Pitches pitches) {
  const Box sides = checkedBox(origin, box);
  return inMemory(buffer, {origin[0], origin[1], origin[2]}, sides, checkedPitches(pitches, sides));
}

Region Region::ofImage(const CommandQueue &queue, cl_mem handle, const size_t *origin, const size_t *box) {
  MemoryObject &image = MemoryObject::imageIn(*queue.context, handle);
  requireSupport(queue.device, image);
  const ImageLayout &layout = *image.image;
  Box sides = checkedBox(origin, box);
  for (size_t axis = 0; axis < 3; ++axis)
    require(origin[axis] < layout.size[axis] && sides[axis] <= layout.size[axis] - origin[axis], CL_INVALID_VALUE);
  sides[0] *= layout.pixelBytes;
  return inMemory(image, {origin[0] * layout.pixelBytes, origin[1], origin[2]}, sides, layout.pitches);
}

Region Region::ofHost(const void *start, const Box &box, Pitches pitches) {
  const auto address = reinterpret_cast<uintptr_t>(start);
  require(start, CL_INVALID_VALUE);
  return {nullptr, {address, multiplyAdd(1, pitches.span(sizeOf(box)), address)}, box, pitches.filledIn(sizeOf(box))};
}

Region Region::ofHostRectangle(const void *start, const size_t *origin, const size_t *box, Pitches pitches) {
  const Box sides = checkedBox(origin, box);
  pitches = checkedPitches(pitches, sides);
  require(start, CL_INVALID_VALUE);
  return ofHost(static_cast<const std::byte *>(start) + offsetOf({origin[0], origin[1], origin[2]}, pitches), sides,
                pitches);
}

Region Region::ofSvm(const Context &context, const void *start, size_t size) {
  Region region = ofHost(start, {size, 1, 1});
  if (const Bytes shared = context.svm.from(start); shared.size() != 0) {
    require(size <= shared.size(), CL_INVALID_VALUE);
    region.svm = shared.part({0, size});
  }
  return region;
}

bool Region::overlaps(const Region &other) const {
  auto storageOf = [](const Region &region) { return region.memory ? region.memory->storage.get() : nullptr; };
  if (storageOf(*this) != storageOf(other) || span.within(other.span).isEmpty())
    return false;
  auto row = [](const Region &region, size_t index) {
    const size_t begin =
        region.span.begin + offsetOf({0, index % region.box[1], index / region.box[1]}, region.pitches);
    return Span{begin, begin + region.box[0]};
  };
  // The rows of each are in order, so whichever ends first can meet no later one.
  for (size_t mine = 0, theirs = 0; mine < box[1] * box[2] && theirs < other.box[1] * other.box[2];) {
    const Span left = row(*this, mine), right = row(other, theirs);
    if (!left.within(right).isEmpty())
      return true;
    ++(left.end < right.end ? mine : theirs);
  }
  return false;
}

Bytes Region::acquire(const Queue &queue, bool isWritten) const {
  if (!memory)
    return svm.address() ? svm : Bytes(reinterpret_cast<void *>(span.begin), span.size());
  return memory->storage->acquire(queue, span, !isWritten ? Use::Read : hasGaps() ? Use::Modify : Use::Overwrite);
}

} // namespace krn::opencl
