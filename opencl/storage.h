// The bytes of a memory object, and of those made from it: a copy in each place that has used them.
#pragma once

#include "opencl/context.h"
#include "opencl/spans.h"

namespace krn::opencl {

/// Part of a buffer of libkrn's, or of the host's own memory.
class Bytes {
public:
  Bytes() = default;
  explicit Bytes(Buffer<std::byte> buffer)
      : array_(static_cast<std::byte *>(buffer.address()), buffer.size()), buffer_(std::move(buffer)) {}
  Bytes(void *start, size_t size) : array_(static_cast<std::byte *>(start), size) {}

  std::byte *address() const { return array_.data(); }
  Bytes part(Span span) const {
    return buffer_.size() ? Bytes(buffer_.slice(span.begin, span.size())) : Bytes(address() + span.begin, span.size());
  }
  /// Refers to this object. libkrn refuses a buffer that is not aligned for a kernel, but copies such an array.
  Argument argument(size_t alignment = 1) const {
    const bool isAligned = reinterpret_cast<uintptr_t>(address()) % alignment == 0;
    return buffer_.size() && isAligned ? Argument(buffer_) : Argument(array_);
  }

private:
  std::span<std::byte> array_;
  Buffer<std::byte> buffer_;
};

enum class Use { Read, Modify, Overwrite };

class Storage {
public:
  /// Takes the flags and the pointer as clCreateBuffer does.
  Storage(Context &context, size_t size, cl_mem_flags flags, void *hostPointer);

  /// For the work of a command on `queue`. Brings the bytes up to date in the place of its device, or in `place`.
  Bytes acquire(const Queue &queue, Span span, Use use);
  Bytes acquire(const Queue &queue, Span span, Use use, Place place);
  /// Brings the bytes up to date for the device of `queue`, if that has used them.
  void refresh(const Queue &queue, Span span);
  /// Where the host's copy is, which need not be up to date.
  std::byte *hostAddress();

private:
  struct Copy {
    Bytes bytes;
    SpanSet current;
  };

  const Bytes &allocated(Place place);
  void fetch(const Queue &queue, Place to, Place from, Span span);

  Context &context_; ///< Its memory objects keep it alive.
  const size_t size_;
  const bool isPinned_;
  std::mutex mutex_;
  std::unique_ptr<void, decltype(&std::free)> heap_{nullptr, std::free};
  std::vector<Copy> copies_; ///< By place.
};

} // namespace krn::opencl
