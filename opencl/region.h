// A box of bytes in a memory object or in the host's memory: what every copy, fill and map is about.
#pragma once

#include "opencl/memory.h"
#include "opencl/queue.h"

namespace krn::opencl {

/// Each way of making one refuses a box that does not fit.
struct Region {
  static Region ofBuffer(MemoryObject &buffer, size_t offset, const Box &box);
  static Region ofRectangle(MemoryObject &buffer, const size_t *origin, const size_t *box, Pitches pitches);
  /// The origin and the box are in pixels.
  static Region ofImage(const CommandQueue &queue, cl_mem image, const size_t *origin, const size_t *box);
  static Region ofHost(const void *start, const Box &box, Pitches pitches = {});
  static Region ofHostRectangle(const void *start, const size_t *origin, const size_t *box, Pitches pitches);
  /// Shared virtual memory, or else the host's own.
  static Region ofSvm(const Context &context, const void *start, size_t size);

  size_t bytes() const { return box[0] * box[1] * box[2]; }
  bool hasGaps() const { return span.size() != bytes(); }
  bool overlaps(const Region &other) const;
  /// From its first byte to its last, for the work of a command that reads it or writes all of it.
  Bytes acquire(const Queue &queue, bool isWritten) const;

  Ref<MemoryObject> memory; ///< Null for the host's.
  Span span;                ///< Offsets in the storage, or addresses.
  Box box;
  Pitches pitches;
  Bytes svm; ///< Its bytes, if they are shared virtual memory.
};

} // namespace krn::opencl
