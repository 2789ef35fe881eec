// The types of SSA values. There are no aggregates: structs and arrays exist only as memory.
#pragma once

#include <cstdint>
#include <string>

namespace krn::ir {

/// Numbered as in SPIR. A generic pointer may point to private, global or local memory.
enum class Space : uint8_t { Private, Global, Constant, Local, Generic };
enum class ImageShape : uint8_t { Line, LineArray, LineBuffer, Plane, PlaneArray, Volume };
enum class ImageAccess : uint8_t { Read, Write, ReadWrite };
/// How an operation reads an integer.
enum class Sign : bool { Unsigned, Signed };

/// A small value, compared with ==. Integers have no sign: operations do. Pointers are opaque and 64 bits wide.
/// A vector is a bool, integer or float type with 2, 3, 4, 8 or 16 lanes.
class Type {
public:
  enum class Kind : uint8_t { Void, Bool, Int, Float, Pointer, Image, Sampler, Event };

  constexpr Type() = default; ///< void
  static constexpr Type boolean() { return {Kind::Bool, 1}; }
  static constexpr Type integer(unsigned bits) { return {Kind::Int, bits}; }
  static constexpr Type floating(unsigned bits) { return {Kind::Float, bits}; }
  static constexpr Type pointer(Space space) { return {Kind::Pointer, 64, unsigned(space)}; }
  static constexpr Type image(ImageShape shape, ImageAccess access) {
    return {Kind::Image, 64, unsigned(shape) * 3 + unsigned(access)};
  }
  static constexpr Type sampler() { return {Kind::Sampler, 64}; }
  static constexpr Type event() { return {Kind::Event, 64}; }

  constexpr Kind kind() const { return kind_; }
  constexpr bool isVoid() const { return kind_ == Kind::Void; }
  constexpr bool isPointer() const { return kind_ == Kind::Pointer; }
  constexpr bool isImage() const { return kind_ == Kind::Image; }
  constexpr bool isVector() const { return lanes_ > 1; }
  // These hold for a scalar and for a vector of it.
  constexpr bool isBool() const { return kind_ == Kind::Bool; }
  constexpr bool isInt() const { return kind_ == Kind::Int; }
  constexpr bool isFloat() const { return kind_ == Kind::Float; }
  constexpr bool isNumber() const { return isInt() || isFloat(); }

  constexpr unsigned bits() const { return bits_; } ///< Of one lane.
  constexpr unsigned lanes() const { return lanes_; }
  constexpr Space space() const { return Space(detail_); }
  constexpr ImageShape imageShape() const { return ImageShape(detail_ / 3); }
  constexpr ImageAccess imageAccess() const { return ImageAccess(detail_ % 3); }

  constexpr Type withLanes(unsigned lanes) const { return {kind_, bits_, detail_, lanes}; }
  constexpr Type scalar() const { return withLanes(1); }

  /// The bytes that a load or store touches.
  constexpr unsigned storeSize() const { return bits_ / 8 * lanes_; }
  /// The distance between array elements, and the natural alignment: three lanes take the room of four.
  constexpr unsigned size() const { return bits_ / 8 * (lanes_ == 3 ? 4 : lanes_); }

  /// A number that is different for each type, for hashing.
  constexpr uint32_t key() const { return uint32_t(kind_) << 24 | bits_ << 16 | lanes_ << 8 | detail_; }
  constexpr bool operator==(const Type &) const = default;

  /// Whether the width and the lane count are among those above.
  bool isValid() const;
  /// As in the text form: `i32`, `f32x4`, `bool`, `ptr.global`, `image2d.read`.
  std::string str() const;

private:
  constexpr Type(Kind kind, unsigned bits, unsigned detail = 0, unsigned lanes = 1)
      : kind_(kind), bits_(bits), lanes_(lanes), detail_(detail) {}

  Kind kind_ = Kind::Void;
  uint8_t bits_ = 0, lanes_ = 1, detail_ = 0;
};

inline constexpr Type Void, Bool = Type::boolean();
inline constexpr Type I8 = Type::integer(8), I16 = Type::integer(16), I32 = Type::integer(32), I64 = Type::integer(64);
inline constexpr Type F16 = Type::floating(16), F32 = Type::floating(32), F64 = Type::floating(64);

inline constexpr Space allSpaces[] = {Space::Private, Space::Global, Space::Constant, Space::Local, Space::Generic};
inline constexpr ImageAccess allAccesses[] = {ImageAccess::Read, ImageAccess::Write, ImageAccess::ReadWrite};

// As OpenCL C spells them: `global`, `read_only`.
const char *spaceName(Space space);
const char *accessName(ImageAccess access);

} // namespace krn::ir
