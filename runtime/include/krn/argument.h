// What can be passed to a kernel, or be one end of a copy.
#pragma once

#include <krn/image.h>
#include <krn/memory.h>

#include <ranges>

namespace krn {

/// The program's own array: a std::span, or a std::vector, std::array or C array that is not a temporary.
template <typename T>
concept HostArray = std::ranges::contiguous_range<T> && std::ranges::sized_range<T> &&
                    !std::is_base_of_v<Memory, std::remove_cvref_t<T>>;

/// Refers to what it was made from, without owning it: like std::string_view, it is for passing, not for keeping.
class Argument {
public:
  enum class Kind : uint8_t { Value, Memory, HostArray, Local, Image, Sampler };

  /// A number, a Vector or a struct.
  template <typename T>
    requires(!std::ranges::range<T>)
  Argument(const T &value) : Argument(Kind::Value, &value, sizeof(T), elementTypeOf<T>) {}
  template <typename T>
  Argument(const Buffer<T> &buffer) : Argument(buffer, elementTypeOf<T>) {}
  Argument(const Memory &memory, ElementType type = {}) : Argument(Kind::Memory, &memory, memory.bytes(), type) {}
  Argument(std::nullptr_t) : Argument(Kind::HostArray, nullptr, 0, {}) {}
  Argument(const Local &local) : Argument(Kind::Local, nullptr, local.bytes, {}) {}
  Argument(const Image &image) : Argument(Kind::Image, &image, 0, {}) {}
  Argument(const Sampler &sampler) : Argument(Kind::Sampler, &sampler, 0, {}) {}

  /// Used in place where the device can, and otherwise copied there and back. It must live until the command ends.
  template <HostArray T>
  Argument(T &&array) // NOLINT(bugprone-forwarding-reference-overload): an Argument is no HostArray
      : Argument(Kind::HostArray, std::ranges::data(array), std::span(array).size_bytes(),
                 elementTypeOf<std::ranges::range_value_t<T>>) {
    static_assert(std::ranges::borrowed_range<T>, "a temporary array would be gone before the command ends");
    isConst_ = std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<T>>>;
    isWhole_ = requires { array.capacity(); };
  }

  /// A value whose type is known only at run time.
  static Argument value(const void *bytes, ElementType type) { return {Kind::Value, bytes, type.bytes, type}; }

private:
  friend runtime::Access;
  Argument(Kind kind, const void *object, size_t bytes, ElementType type)
      : object_(object), bytes_(bytes), type_(type), kind_(kind) {}

  const void *object_;
  size_t bytes_;
  ElementType type_;
  Kind kind_;
  bool isConst_ = false;
  bool isWhole_ = false; // A std::vector has an allocation to itself, while other arrays may be cut from a larger one.
};

} // namespace krn
