// The commands that read, write, copy and fill. Each names its regions, and all then take one of two paths.
#include "opencl/entry.h"
#include "opencl/image.h"
#include "opencl/image_format.h"
#include "opencl/profile.h"
#include "opencl/region.h"

#include <bit>

namespace krn::opencl {
namespace {

using Triple = const size_t *;
using Waits = const cl_event *;

Details detailsOf(const Region &region) {
  return isProfiling() ? Details{{"bytes", std::to_string(region.bytes())}} : Details();
}

void copy(CommandQueue &queue, cl_command_type type, const Region &to, const Region &from, bool isBlocking,
          const Dependencies &dependencies) {
  require(!to.overlaps(from), CL_MEM_COPY_OVERLAP);
  const bool touchesHost = !to.memory || !from.memory;
  if (touchesHost && (to.memory || from.memory))
    (to.memory ? to : from).memory->requireHostAccess(!to.memory, !from.memory);
  auto work = [to, from](const Queue &own) {
    const Bytes source = from.acquire(own, false), target = to.acquire(own, true);
    if (source.address() == target.address()) // a program may read into the very memory that it lent
      return Event();
    return own.copy(target.argument(), to.pitches, source.argument(), from.pitches, sizeOf(to.box));
  };
  queue.enqueue({type, queue.paceOf(to.bytes(), touchesHost, isBlocking), work, detailsOf(to)}, dependencies);
}

void fill(CommandQueue &queue, cl_command_type type, const Region &to, std::vector<std::byte> pattern,
          const Dependencies &dependencies) {
  auto work = [to, pattern = std::move(pattern)](const Queue &own) {
    const Bytes target = to.acquire(own, true);
    if (!to.hasGaps())
      return own.fillBytes(target.argument(), pattern);
    const Buffer<std::byte> packed = own.allocate<std::byte>(to.bytes());
    own.fillBytes(packed, pattern);
    return own.copy(target.argument(), to.pitches, packed, {}, sizeOf(to.box));
  };
  queue.enqueue({type, queue.paceOf(to.bytes(), false), work, detailsOf(to)}, dependencies);
}

std::vector<std::byte> checkedPattern(const void *pattern, size_t patternSize, size_t start, size_t size) {
  require(pattern && std::has_single_bit(patternSize) && patternSize <= BufferAlignment, CL_INVALID_VALUE);
  require(start % patternSize == 0 && size % patternSize == 0, CL_INVALID_VALUE);
  const auto *first = static_cast<const std::byte *>(pattern);
  return {first, first + patternSize};
}

Region run(const CommandQueue &queue, cl_mem buffer, size_t offset, const Box &box) {
  return Region::ofBuffer(MemoryObject::bufferIn(*queue.context, buffer), offset, box);
}

Region rectangle(const CommandQueue &queue, cl_mem buffer, Triple origin, Triple box, Pitches pitches) {
  return Region::ofRectangle(MemoryObject::bufferIn(*queue.context, buffer), origin, box, pitches);
}

/// The host's memory, in the shape of part of an image.
Region besideImage(const Region &pixels, const void *start, size_t rowPitch, size_t slicePitch) {
  require(rowPitch == 0 || rowPitch >= pixels.box[0], CL_INVALID_VALUE);
  return Region::ofHost(start, pixels.box, ownPitches(pixels.memory->type, rowPitch, slicePitch));
}

void readBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void *to,
                cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region from = run(queue, buffer, offset, {size, 1, 1});
  copy(queue, CL_COMMAND_READ_BUFFER, Region::ofHost(to, from.box), from, blocks, {count, waits, event});
}

void writeBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, const void *from,
                 cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region to = run(queue, buffer, offset, {size, 1, 1});
  copy(queue, CL_COMMAND_WRITE_BUFFER, to, Region::ofHost(from, to.box), blocks, {count, waits, event});
}

void copyBuffer(cl_command_queue handle, cl_mem source, cl_mem target, size_t sourceOffset, size_t targetOffset,
                size_t size, cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region from = run(queue, source, sourceOffset, {size, 1, 1}), to = run(queue, target, targetOffset, from.box);
  copy(queue, CL_COMMAND_COPY_BUFFER, to, from, false, {count, waits, event});
}

void readRectangle(cl_command_queue handle, cl_mem buffer, cl_bool blocks, Triple origin, Triple hostOrigin, Triple box,
                   size_t row, size_t slice, size_t hostRow, size_t hostSlice, void *host, cl_uint count, Waits waits,
                   cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region from = rectangle(queue, buffer, origin, box, {row, slice});
  const Region to = Region::ofHostRectangle(host, hostOrigin, box, {hostRow, hostSlice});
  copy(queue, CL_COMMAND_READ_BUFFER_RECT, to, from, blocks, {count, waits, event});
}

void writeRectangle(cl_command_queue handle, cl_mem buffer, cl_bool blocks, Triple origin, Triple hostOrigin,
                    Triple box, size_t row, size_t slice, size_t hostRow, size_t hostSlice, const void *host,
                    cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region to = rectangle(queue, buffer, origin, box, {row, slice});
  const Region from = Region::ofHostRectangle(host, hostOrigin, box, {hostRow, hostSlice});
  copy(queue, CL_COMMAND_WRITE_BUFFER_RECT, to, from, blocks, {count, waits, event});
}

void copyRectangle(cl_command_queue handle, cl_mem source, cl_mem target, Triple sourceOrigin, Triple targetOrigin,
                   Triple box, size_t sourceRow, size_t sourceSlice, size_t targetRow, size_t targetSlice,
                   cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region from = rectangle(queue, source, sourceOrigin, box, {sourceRow, sourceSlice});
  const Region to = rectangle(queue, target, targetOrigin, box, {targetRow, targetSlice});
  require(source != target || (from.pitches.row == to.pitches.row && from.pitches.slice == to.pitches.slice),
          CL_INVALID_VALUE);
  copy(queue, CL_COMMAND_COPY_BUFFER_RECT, to, from, false, {count, waits, event});
}

void readImage(cl_command_queue handle, cl_mem image, cl_bool blocks, Triple origin, Triple box, size_t row,
               size_t slice, void *to, cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region from = Region::ofImage(queue, image, origin, box);
  copy(queue, CL_COMMAND_READ_IMAGE, besideImage(from, to, row, slice), from, blocks, {count, waits, event});
}

void writeImage(cl_command_queue handle, cl_mem image, cl_bool blocks, Triple origin, Triple box, size_t row,
                size_t slice, const void *from, cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region to = Region::ofImage(queue, image, origin, box);
  copy(queue, CL_COMMAND_WRITE_IMAGE, to, besideImage(to, from, row, slice), blocks, {count, waits, event});
}

void copyImage(cl_command_queue handle, cl_mem source, cl_mem target, Triple sourceOrigin, Triple targetOrigin,
               Triple box, cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region from = Region::ofImage(queue, source, sourceOrigin, box);
  const Region to = Region::ofImage(queue, target, targetOrigin, box);
  require(isSame(from.memory->image->format, to.memory->image->format), CL_IMAGE_FORMAT_MISMATCH);
  copy(queue, CL_COMMAND_COPY_IMAGE, to, from, false, {count, waits, event});
}

void copyImageToBuffer(cl_command_queue handle, cl_mem image, cl_mem buffer, Triple origin, Triple box, size_t offset,
                       cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region from = Region::ofImage(queue, image, origin, box), to = run(queue, buffer, offset, from.box);
  require(from.memory->parent != to.memory, CL_INVALID_MEM_OBJECT);
  copy(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, to, from, false, {count, waits, event});
}

void copyBufferToImage(cl_command_queue handle, cl_mem buffer, cl_mem image, size_t offset, Triple origin, Triple box,
                       cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region to = Region::ofImage(queue, image, origin, box), from = run(queue, buffer, offset, to.box);
  require(to.memory->parent != from.memory, CL_INVALID_MEM_OBJECT);
  copy(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, to, from, false, {count, waits, event});
}

void fillBuffer(cl_command_queue handle, cl_mem buffer, const void *pattern, size_t patternSize, size_t offset,
                size_t size, cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region to = run(queue, buffer, offset, {size, 1, 1});
  fill(queue, CL_COMMAND_FILL_BUFFER, to, checkedPattern(pattern, patternSize, offset, size), {count, waits, event});
}

void fillSvm(cl_command_queue handle, void *start, const void *pattern, size_t patternSize, size_t size, cl_uint count,
             Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region to = Region::ofSvm(*queue.context, start, size);
  fill(queue, CL_COMMAND_SVM_MEMFILL, to, checkedPattern(pattern, patternSize, to.span.begin, size),
       {count, waits, event});
}

void copySvm(cl_command_queue handle, cl_bool blocks, void *target, const void *source, size_t size, cl_uint count,
             Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region to = Region::ofSvm(*queue.context, target, size), from = Region::ofSvm(*queue.context, source, size);
  copy(queue, CL_COMMAND_SVM_MEMCPY, to, from, blocks, {count, waits, event});
}

void fillImage(cl_command_queue handle, cl_mem image, const void *colour, Triple origin, Triple box, cl_uint count,
               Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region to = Region::ofImage(queue, image, origin, box);
  require(colour, CL_INVALID_VALUE);
  fill(queue, CL_COMMAND_FILL_IMAGE, to, pixelOf(to.memory->image->format, colour), {count, waits, event});
}

} // namespace

void addTransferCalls(Table &table) {
  table.clEnqueueReadBuffer = entry<readBuffer>;
  table.clEnqueueWriteBuffer = entry<writeBuffer>;
  table.clEnqueueCopyBuffer = entry<copyBuffer>;
  table.clEnqueueReadBufferRect = entry<readRectangle>;
  table.clEnqueueWriteBufferRect = entry<writeRectangle>;
  table.clEnqueueCopyBufferRect = entry<copyRectangle>;
  table.clEnqueueReadImage = entry<readImage>;
  table.clEnqueueWriteImage = entry<writeImage>;
  table.clEnqueueCopyImage = entry<copyImage>;
  table.clEnqueueCopyImageToBuffer = entry<copyImageToBuffer>;
  table.clEnqueueCopyBufferToImage = entry<copyBufferToImage>;
  table.clEnqueueFillBuffer = entry<fillBuffer>;
  table.clEnqueueFillImage = entry<fillImage>;
  table.clEnqueueSVMMemcpy = entry<copySvm>;
  table.clEnqueueSVMMemFill = entry<fillSvm>;
}

} // namespace krn::opencl
