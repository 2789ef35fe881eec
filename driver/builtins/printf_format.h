// What a kernel's printf and the host that formats it agree on: the conversions of a format, and a record's layout.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace krn::driver::builtins {

/// A record is its size in 8 bytes, where 0 ends the buffer, then an item for the format and one for each argument.
/// An item is this header, then `count` elements, padded to 8 bytes.
struct PrintfItem {
  enum class Kind : uint16_t { Integer, Float, String };
  Kind kind;
  uint16_t elementBytes;
  uint32_t count;
};

/// Plain text, then `%[flags][width][.precision][vN][length]specifier`.
struct Conversion {
  std::string_view before;
  std::string_view text;    ///< All of it, from the `%`.
  std::string_view options; ///< The flags, width and precision.
  std::string_view length;
  char specifier = 0; ///< 0 if there is only plain text.
};

std::vector<Conversion> parseFormat(std::string_view format);

} // namespace krn::driver::builtins
