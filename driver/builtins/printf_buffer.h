// The memory in which kernels leave their printf calls, for the host to format.
#pragma once

#include <cstddef>
#include <cstdint>

namespace krn::driver {

/// A back end gives each launch that prints one with its counts at 0. Records are self-contained: they point at
/// nothing.
struct PrintfBuffer {
  uint64_t used = 0;      ///< The bytes that calls have asked for, which may exceed the capacity.
  uint64_t lostCalls = 0; ///< Those that did not fit, and returned -1.
  uint64_t capacity = 0;
  std::byte *records = nullptr;
};

/// Writes the text to standard output, as in the "C" locale, and says on standard error if some was lost.
void print(const PrintfBuffer &buffer);

} // namespace krn::driver
