// Programs that krnc compiled ahead of time, linking at run time, and the parameters of generated launchers.
#pragma once

#include <krn/krn.h>

#include <concepts>
#include <utility>

namespace krn {

/// The program in a container, or in an object file or library that holds one or several. Of the options, those for the
/// preprocessor and the language have no effect. Throws CompileError if the bytes are truncated, damaged or too new.
KRN_API Program loadProgram(std::span<const std::byte> bytes, const CompileOptions &options = {});

/// Part of a program: source text, or the bytes that `loadProgram` takes. It refers to them without owning them.
struct Unit {
  Unit(std::string name, std::string_view contents) : name(std::move(name)), contents(contents) {}
  Unit(std::string name, std::span<const std::byte> bytes)
      : name(std::move(name)), contents(reinterpret_cast<const char *>(bytes.data()), bytes.size()) {}

  std::string name; ///< For messages. Quoted includes are looked for beside it.
  std::string_view contents;
};

/// One program of all the units, with calls between them inlined like any other. Throws CompileError.
KRN_API Program linkProgram(const std::vector<Unit> &units, const CompileOptions &options = {});

/// Takes a Buffer or a host array of exactly `T`, or nullptr. A read-only array suits only `Pointer<const T>`.
template <typename T>
class Pointer {
public:
  Pointer(const Buffer<std::remove_const_t<T>> &buffer) : argument_(buffer) {}
  Pointer(std::nullptr_t) : argument_(nullptr) {}
  template <HostArray Array>
    requires std::ranges::borrowed_range<Array> && std::convertible_to<Array, std::span<T>>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the constraint rules out a Pointer.
  Pointer(Array &&array) : argument_(std::forward<Array>(array)) {}

  const Argument &argument() const { return argument_; }

private:
  Argument argument_;
};

/// Takes an integer for any `T`, and a floating-point number only for a floating-point `T`.
template <typename T>
class Number {
public:
  /// An Error if `T` is an integer that cannot hold the value.
  template <std::integral From>
  Number(From value) : value_(T(value)) {
    if constexpr (std::integral<T>)
      if (!std::in_range<T>(+value))
        throw Error("the argument " + std::to_string(+value) + " is out of its parameter's range");
  }
  template <std::floating_point From>
    requires std::floating_point<T>
  Number(From value) : value_(T(value)) {}

  Argument argument() const { return value_; }

private:
  T value_;
};

} // namespace krn
