// The values of number, character and string tokens. Each function reports what is wrong with its token.
#pragma once

#include "frontend/lex/source_map.h"

#include <optional>

namespace krn::frontend {

/// With its type already chosen by C's rules: int, uint, long or ulong. `ll` means `l`.
struct IntegerLiteral {
  uint64_t value = 0;
  bool isUnsigned = false, isLong = false;
  bool hasUnsignedSuffix = false;
  bool isOversized = false; ///< Decimal and too large for `long`, but not marked as unsigned.
};

struct FloatLiteral {
  double value = 0;   ///< Rounded once, to `bits`, so that narrowing it is exact.
  unsigned bits = 64; ///< 16, 32 or 64.
};

/// Whether a Number token is for `decodeFloat` rather than `decodeInteger`.
bool isFloatLiteral(const Token &token);

std::optional<IntegerLiteral> decodeInteger(const Token &token, SourceMap &sourceMap);
std::optional<FloatLiteral> decodeFloat(const Token &token, SourceMap &sourceMap);
/// The value as an int; char is signed.
std::optional<int32_t> decodeCharacter(const Token &token, SourceMap &sourceMap);
/// The bytes between the quotes, with no terminating zero.
std::optional<std::string> decodeString(const Token &token, SourceMap &sourceMap);

} // namespace krn::frontend
