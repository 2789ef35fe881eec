// Bytes as libkrn takes them.
#pragma once

#include "opencl/spans.h"

#include <krn/argument.h>

namespace krn::opencl {

/// Part of a buffer of libkrn's, or of the host's own memory.
class Bytes {
public:
  Bytes() = default;
  explicit Bytes(Buffer<std::byte> buffer)
      : array_(static_cast<std::byte *>(buffer.address()), buffer.size()), buffer_(std::move(buffer)) {}
  Bytes(void *start, size_t size) : array_(static_cast<std::byte *>(start), size) {}

  std::byte *address() const { return array_.data(); }
  size_t size() const { return array_.size(); }
  Bytes part(Span span) const {
    return buffer_.address() ? Bytes(buffer_.slice(span.begin, span.size()))
                             : Bytes(address() + span.begin, span.size());
  }
  /// Refers to this object. libkrn refuses a buffer that is not aligned for a kernel, but copies such an array.
  Argument argument(size_t alignment = 1) const {
    const bool isAligned = reinterpret_cast<uintptr_t>(address()) % alignment == 0;
    return buffer_.address() && isAligned ? Argument(buffer_) : Argument(array_);
  }

private:
  std::span<std::byte> array_;
  Buffer<std::byte> buffer_;
};

} // namespace krn::opencl
