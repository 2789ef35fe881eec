// The bytes of a memory object, and of those made from it: a copy in each place that has used them.
#pragma once

#include "opencl/context.h"

namespace krn::opencl {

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
  bool isSvm() const { return isSvm_; }

private:
  struct Copy {
    Bytes bytes;
    SpanSet current;
  };

  Place placeFor(const Queue &queue) const;
  const Bytes &allocated(Place place);
  void fetch(const Queue &queue, Place to, Place from, Span span);

  Context &context_; ///< Its memory objects keep it alive.
  const size_t size_;
  const bool isPinned_;
  bool isSvm_ = false;
  std::mutex mutex_;
  std::unique_ptr<void, decltype(&std::free)> heap_{nullptr, std::free};
  std::vector<Copy> copies_; ///< By place, or one that every device reaches.
};

} // namespace krn::opencl
