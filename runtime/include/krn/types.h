// The host's counterparts of OpenCL C's types, and how the library tells one from another.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace krn {

/// OpenCL C's `half`, for storage only.
struct Half {
  uint16_t bits;
};

/// OpenCL C's vectors: `Vector<float, 4>` is `float4`. Three lanes take the room of four.
template <typename T, unsigned Lanes>
struct alignas(sizeof(T) * std::bit_ceil(Lanes)) Vector {
  static_assert(Lanes == 2 || Lanes == 3 || Lanes == 4 || Lanes == 8 || Lanes == 16);
  T lanes[Lanes];

  T &operator[](size_t lane) { return lanes[lane]; }
  const T &operator[](size_t lane) const { return lanes[lane]; }
};

/// `Untyped` suits every parameter, and `Struct` every struct or vector of its size.
enum class Scalar : uint8_t {
  Untyped,
  Struct,
  Char,
  UChar,
  Short,
  UShort,
  Int,
  UInt,
  Long,
  ULong,
  Half,
  Float,
  Double
};

/// The type of a value, or of the elements of an array.
struct ElementType {
  Scalar scalar = Scalar::Untyped;
  uint8_t lanes = 1;
  uint32_t bytes = 1;
  bool operator==(const ElementType &) const = default;
};

namespace detail {

template <typename T>
constexpr ElementType describe(const T *) {
  static_assert(std::is_trivially_copyable_v<T>, "a kernel takes only types that can be copied as bytes");
  static_assert(!std::is_pointer_v<T>, "pass a Buffer or a std::span, which know their size, in place of a pointer");
  if constexpr (std::is_same_v<T, std::byte>)
    return {};
  else if constexpr (std::is_enum_v<T>)
    return describe(static_cast<const std::underlying_type_t<T> *>(nullptr));
  else if constexpr (std::is_integral_v<T>) {
    bool isUnsigned = std::is_unsigned_v<T> && !std::is_same_v<T, char>;
    return {Scalar(int(Scalar::Char) + 2 * std::countr_zero(sizeof(T)) + isUnsigned), 1, sizeof(T)};
  } else if constexpr (std::is_same_v<T, Half>)
    return {Scalar::Half, 1, 2};
  else if constexpr (std::is_same_v<T, float>)
    return {Scalar::Float, 1, 4};
  else if constexpr (std::is_same_v<T, double>)
    return {Scalar::Double, 1, 8};
  else
    return {Scalar::Struct, 1, sizeof(T)};
}

template <typename T, unsigned Lanes>
constexpr ElementType describe(const Vector<T, Lanes> *) {
  return {describe(static_cast<const T *>(nullptr)).scalar, Lanes, sizeof(Vector<T, Lanes>)};
}

} // namespace detail

template <typename T>
inline constexpr ElementType elementTypeOf = detail::describe(static_cast<const T *>(nullptr));

} // namespace krn
