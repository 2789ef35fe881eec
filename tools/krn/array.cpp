// Reading and writing the numbers of an Array.

#include "array.h"

#include "runtime/program/signature.h"

#include <krn/error.h>

#include <llvm/ADT/APFloat.h>
#include <llvm/Support/Error.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>

namespace krn::tool {

using runtime::isInteger;
using runtime::isSigned;

static const llvm::fltSemantics &semanticsOf(Scalar scalar) {
  return scalar == Scalar::Half    ? llvm::APFloat::IEEEhalf()
         : scalar == Scalar::Float ? llvm::APFloat::IEEEsingle()
                                   : llvm::APFloat::IEEEdouble();
}

static std::optional<uint64_t> parseInteger(llvm::StringRef text, ElementType type) {
  bool isNegative = text.consume_front("-");
  if (!isNegative)
    text.consume_front("+");
  bool isHexadecimal = text.consume_front_insensitive("0x");
  uint64_t magnitude = 0;
  if (text.getAsInteger(isHexadecimal ? 16 : 10, magnitude))
    return std::nullopt;
  // A hexadecimal number is a pattern of bits, whatever the sign.
  unsigned bits = type.bytes * 8;
  uint64_t limit = isNegative ? (isSigned(type.scalar) ? 1ULL << (bits - 1) : 0)
                              : llvm::maxUIntN(bits - (isSigned(type.scalar) && !isHexadecimal));
  if (magnitude > limit)
    return std::nullopt;
  return isNegative ? -magnitude : magnitude;
}

static std::optional<uint64_t> parseFloat(llvm::StringRef text, Scalar scalar) {
  if (text != "inf" && text != "-inf" && text != "+inf" && !text.contains('x'))
    text.consume_back("f");
  llvm::APFloat number(semanticsOf(scalar));
  auto status = number.convertFromString(text, llvm::APFloat::rmNearestTiesToEven);
  if (llvm::errorToBool(status.takeError()) || (*status & llvm::APFloat::opOverflow))
    return std::nullopt;
  return number.bitcastToAPInt().getZExtValue();
}

Array Array::zeros(ElementType type, std::vector<uint64_t> shape) {
  int64_t bytes = type.bytes;
  for (uint64_t extent : shape)
    if (__builtin_mul_overflow(bytes, extent, &bytes))
      throw Error("the array is too large");
  return {type, {}, std::move(shape), std::vector<std::byte>(bytes)};
}

void Array::parse(size_t index, llvm::StringRef text) {
  auto bits = isInteger(type.scalar) ? parseInteger(text.trim(), type) : parseFloat(text.trim(), type.scalar);
  if (!bits)
    throw Error("'" + text.str() + "' is not a number of type " + runtime::typeName(type));
  std::memcpy(&bytes[index * type.bytes], &*bits, type.bytes);
}

void Array::set(size_t index, uint64_t number) {
  if (!isInteger(type.scalar)) {
    llvm::APFloat converted(semanticsOf(type.scalar));
    converted.convertFromAPInt(llvm::APInt(64, number), false, llvm::APFloat::rmNearestTiesToEven);
    number = converted.bitcastToAPInt().getZExtValue();
  }
  std::memcpy(&bytes[index * type.bytes], &number, type.bytes);
}

/// Everyday sizes go without an exponent, even where one would be shorter.
template <typename Float>
static std::string shortestText(Float number) {
  char text[32];
  bool isEveryday = std::abs(number) >= Float(1e-4) && std::abs(number) < Float(1e6);
  return {text, (isEveryday ? std::to_chars(text, std::end(text), number, std::chars_format::fixed)
                            : std::to_chars(text, std::end(text), number))
                    .ptr};
}

std::string Array::format(size_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * type.bytes], type.bytes);
  if (isInteger(type.scalar))
    return isSigned(type.scalar) ? std::to_string(llvm::SignExtend64(bits, type.bytes * 8)) : std::to_string(bits);
  llvm::APFloat number(semanticsOf(type.scalar), llvm::APInt(type.bytes * 8, bits));
  if (number.isNaN())
    return "nan"; // devices differ in the sign that they give it
  if (type.scalar == Scalar::Double || number.isInfinity())
    return shortestText(number.convertToDouble());
  if (type.scalar == Scalar::Float)
    return shortestText(number.convertToFloat());
  // The standard library knows no halves, so try one more digit until the text reads back.
  for (int decimals = 0;; ++decimals) {
    char text[32];
    char *end =
        std::to_chars(text, std::end(text), number.convertToFloat(), std::chars_format::scientific, decimals).ptr;
    if (float rounded = 0; parseFloat(llvm::StringRef(text, end - text), Scalar::Half) == bits) {
      std::from_chars(text, end, rounded);
      return shortestText(rounded);
    }
  }
}

ElementType laneOf(ElementType type) {
  if (type.scalar < Scalar::Char)
    return elementTypeOf<uint8_t>;
  return {type.scalar, 1, type.bytes / std::bit_ceil<unsigned>(type.lanes)};
}

} // namespace krn::tool
