// The shared virtual memory of a context.
#pragma once

#include "opencl/bytes.h"

#include <map>
#include <mutex>

namespace krn::opencl {

class SvmAllocations {
public:
  /// Gives its address.
  void *add(const Bytes &bytes);
  void remove(const void *address);
  /// From an address to the end of its allocation. With a null address if it is in none.
  Bytes from(const void *address) const;

private:
  mutable std::mutex mutex_;
  std::map<const void *, Bytes, std::greater<>> allocations_;
};

} // namespace krn::opencl
