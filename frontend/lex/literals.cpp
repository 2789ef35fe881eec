// C99's rules for constants, with OpenCL's `h` suffix and GNU's binary integers.
#include "frontend/lex/literals.h"

#include "frontend/lex/encoding.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Error.h>

#include <algorithm>

namespace krn::frontend {
namespace {

using llvm::StringRef;

bool hasRadixPrefix(std::string_view text, char letter) {
  return text.size() > 2 && text[0] == '0' && llvm::toLower(text[1]) == letter;
}

StringRef takeDigits(StringRef &text, unsigned radix) {
  StringRef digits = text.take_while([=](char digit) { return llvm::hexDigitValue(digit) < radix; });
  text = text.drop_front(digits.size());
  return digits;
}

std::nullopt_t refuse(const Token &token, SourceMap &sourceMap, std::string message) {
  sourceMap.error(token.location, std::move(message));
  return std::nullopt;
}

bool readIntegerSuffix(StringRef suffix, IntegerLiteral &literal) {
  if (suffix.empty())
    return true;
  literal.hasUnsignedSuffix = suffix.consume_front_insensitive("u");
  literal.isLong = suffix.consume_front("ll") || suffix.consume_front("LL") || suffix.consume_front_insensitive("l");
  literal.hasUnsignedSuffix = literal.hasUnsignedSuffix || suffix.consume_front_insensitive("u");
  return suffix.empty();
}

/// Decodes the escape that follows a backslash at the front of `text`. Returns what is wrong with it, or null.
const char *appendEscape(StringRef &text, std::string &bytes, const Token &token, SourceMap &sourceMap) {
  char letter = text.front();
  bool isOctal = letter >= '0' && letter <= '7', isUniversal = letter == 'u' || letter == 'U';
  if (!isOctal)
    text = text.drop_front();
  if (!isOctal && !isUniversal && letter != 'x') {
    size_t which = StringRef("abefnrtv\\'\"?").find(letter);
    if (which == StringRef::npos)
      sourceMap.warning(token.location, std::string("unknown escape sequence '\\") + letter + "'");
    bytes += which == StringRef::npos ? letter : "\a\b\033\f\n\r\t\v\\'\"?"[which];
    return nullptr;
  }
  unsigned radix = isOctal ? 8 : 16;
  size_t most = isOctal ? 3 : letter == 'u' ? 4 : letter == 'U' ? 8 : text.size();
  StringRef digits = text.take_front(most).take_while([&](char digit) { return llvm::hexDigitValue(digit) < radix; });
  text = text.drop_front(digits.size());
  if (digits.empty() || (isUniversal && digits.size() < most))
    return "too few digits in an escape sequence";
  uint32_t value = 0;
  if (digits.getAsInteger(radix, value) || value > (isUniversal ? 0x10FFFF : 0xFF) || value >> 11 == 0xD800 >> 11)
    return "escape sequence out of range";
  if (isUniversal)
    appendUtf8(bytes, value);
  else
    bytes += char(value);
  return nullptr;
}

} // namespace

bool isFloatLiteral(const Token &token) {
  bool isHex = hasRadixPrefix(token.text, 'x');
  StringRef rest = token.text.substr(isHex ? 2 : 0);
  takeDigits(rest, isHex ? 16 : 10);
  return !rest.empty() && (rest[0] == '.' || llvm::toLower(rest[0]) == (isHex ? 'p' : 'e'));
}

std::optional<IntegerLiteral> decodeInteger(const Token &token, SourceMap &sourceMap) {
  std::string_view text = token.text;
  unsigned radix = hasRadixPrefix(text, 'x') ? 16 : hasRadixPrefix(text, 'b') ? 2 : text[0] == '0' ? 8 : 10;
  StringRef suffix = text.substr(radix == 16 || radix == 2 ? 2 : 0), digits = takeDigits(suffix, std::max(radix, 10U));
  IntegerLiteral literal;
  if (digits.empty())
    return refuse(token, sourceMap, "'" + std::string(text) + "' is not a number");
  if (!readIntegerSuffix(suffix, literal))
    return refuse(token, sourceMap,
                  "invalid suffix '" + suffix.str() + "' on an integer constant" +
                      (suffix.equals_insensitive("f") ? "; write '" + digits.str() + ".0f'" : ""));
  for (char digit : digits) {
    if (llvm::hexDigitValue(digit) >= radix)
      return refuse(token, sourceMap,
                    std::string("invalid digit '") + digit + "' in " + (radix == 8 ? "an octal" : "a binary") +
                        " constant");
    if (__builtin_mul_overflow(literal.value, radix, &literal.value) ||
        __builtin_add_overflow(literal.value, llvm::hexDigitValue(digit), &literal.value))
      return refuse(token, sourceMap, "integer constant is too large for any type");
  }
  bool mayBeUnsigned = literal.hasUnsignedSuffix || radix != 10;
  literal.isLong |= literal.value > (mayBeUnsigned ? UINT32_MAX : INT32_MAX);
  literal.isUnsigned = literal.hasUnsignedSuffix || literal.value > uint64_t(literal.isLong ? INT64_MAX : INT32_MAX);
  literal.isOversized = literal.isUnsigned && !mayBeUnsigned;
  return literal;
}

std::optional<FloatLiteral> decodeFloat(const Token &token, SourceMap &sourceMap) {
  constexpr size_t maxLength = 4096; // The longest exact double has under 1,100 digits.
  bool isHex = hasRadixPrefix(token.text, 'x');
  StringRef text = token.text, rest = text.drop_front(isHex ? 2 : 0);
  size_t digitCount = takeDigits(rest, isHex ? 16 : 10).size();
  if (rest.consume_front("."))
    digitCount += takeDigits(rest, isHex ? 16 : 10).size();
  if (digitCount == 0 || text.size() > maxLength)
    return refuse(token, sourceMap, digitCount ? "floating constant is too long" : "floating constant has no digits");
  if (rest.consume_front_insensitive(isHex ? "p" : "e")) {
    if (!rest.consume_front("+"))
      rest.consume_front("-");
    if (takeDigits(rest, 10).empty())
      return refuse(token, sourceMap, "exponent has no digits");
  } else if (isHex) {
    return refuse(token, sourceMap, "a hexadecimal floating constant needs an exponent");
  }
  std::string suffix = rest.lower();
  unsigned bits = suffix.empty() || suffix == "l" ? 64 : suffix == "f" ? 32 : suffix == "h" ? 16 : 0;
  if (bits == 0)
    return refuse(token, sourceMap, "invalid suffix '" + rest.str() + "' on a floating constant");

  using llvm::APFloat;
  APFloat value(bits == 16 ? APFloat::IEEEhalf() : bits == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble());
  auto status = value.convertFromString(text.drop_back(rest.size()), APFloat::rmNearestTiesToEven);
  if (!status)
    return refuse(token, sourceMap, "invalid floating constant: " + llvm::toString(status.takeError()));
  if (value.isInfinity() || (value.isZero() && (*status & APFloat::opUnderflow)))
    sourceMap.warning(token.location, std::string("floating constant is too ") + (value.isZero() ? "small" : "large") +
                                          " for '" +
                                          (bits == 16   ? "half"
                                           : bits == 32 ? "float"
                                                        : "double") +
                                          "'");
  return FloatLiteral{value.convertToDouble(), bits};
}

std::optional<std::string> decodeString(const Token &token, SourceMap &sourceMap) {
  std::string bytes;
  for (StringRef text = token.text.substr(1, token.text.size() - 2); !text.empty();) {
    char character = text.front();
    text = text.drop_front();
    if (character != '\\' || text.empty())
      bytes += character;
    else if (const char *problem = appendEscape(text, bytes, token, sourceMap))
      return refuse(token, sourceMap, problem);
  }
  return bytes;
}

std::optional<int32_t> decodeCharacter(const Token &token, SourceMap &sourceMap) {
  std::optional<std::string> bytes = decodeString(token, sourceMap);
  if (!bytes)
    return std::nullopt;
  if (bytes->size() == 1)
    return int8_t(bytes->front());
  if (bytes->empty())
    return refuse(token, sourceMap, "empty character constant");
  if (bytes->size() > 4 || std::ranges::any_of(token.text, [](char byte) { return uint8_t(byte) >= 0x80; }))
    return refuse(token, sourceMap, "character constant does not fit in a char");
  sourceMap.warning(token.location, "character constant has more than one character");
  uint32_t value = 0;
  for (char byte : *bytes)
    value = value << 8 | uint8_t(byte);
  return int32_t(value);
}

} // namespace krn::frontend
