// The memory in which kernels leave their printf calls, for the host to format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace krn::driver {

/// A back end gives each launch that prints one with `used` set to 0. Records are self-contained: they point at
/// nothing.
struct PrintfBuffer {
  static constexpr uint32_t Capacity = 4 << 20;
  uint64_t used; ///< May exceed the capacity: calls that did not fit returned -1.
  std::byte records[Capacity];
};

std::string formatPrintfBuffer(const PrintfBuffer &buffer);

} // namespace krn::driver
