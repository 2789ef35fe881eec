// The operations of the IR and what is known about each. ops.def is the table.
#pragma once

#include "ir/type.h"

#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string_view>

namespace krn::ir {

enum class Op : uint16_t {
#define OP(id, ...) id,
#include "ir/ops.def"
};

inline constexpr size_t OpCount = std::size({
#define OP(id, ...) Op::id,
#include "ir/ops.def"
});

/// The types that a signature's T stands for. Signed and Unsigned are Integer in the IR; they choose the overload in
/// OpenCL C. Bits is Integer or bool, Comparable is Bits or a pointer, and Single is 32-bit Float.
enum class Domain : uint8_t { Any, Number, Integer, Signed, Unsigned, Bits, Comparable, Float, Single };

enum Trait : uint32_t {
  // What an operation does, and so how it may be moved.
  Pure = 0,             ///< The result depends on the operands alone.
  Commutative = 1 << 0, ///< Pure, and the two operands may be swapped.
  Conversion = 1 << 1,  ///< Pure, with one operand.
  WorkItem = 1 << 2,    ///< Pure within one work-item.
  Reads = 1 << 3,
  Writes = 1 << 4,
  Convergent = 1 << 5, ///< Work-items take part together, so it must not be moved or be copied into divergent paths.
  Pinned = 1 << 6,     ///< Has no effect, but its place or identity matters.
  Terminator = 1 << 7,

  // How it relates to other work-items.
  Atomic = 1 << 8,
  Fences = 1 << 9,        ///< Orders the accesses to memory around it.
  SeesGroup = 1 << 10,    ///< Its effect or result depends on how work-items are grouped.
  SeesSubGroup = 1 << 11, ///< Likewise for sub-groups.

  // Families that the passes treat alike. Those down to Product24 work on integers.
  Arithmetic = 1 << 12, ///< A sum, a difference or a product.
  Division = 1 << 13,   ///< A quotient or a remainder.
  Shift = 1 << 14,
  Bitwise = 1 << 15,
  Comparison = 1 << 16,
  Resize = 1 << 17,
  Clamp = 1 << 18, ///< A minimum, a maximum or both.
  Product24 = 1 << 19,
  Geometric = 1 << 20,
  Pixel = 1 << 21,      ///< Reads or writes an image.
  NonUniform = 1 << 22, ///< Is done by those work-items of a sub-group that reach it.
  Cheap = 1 << 23,      ///< A builtin that becomes one or two instructions on every device.
};

struct OpInfo {
  Op op;
  std::string_view name;
  Domain domain;
  std::string_view signature;
  uint32_t traits;
  std::string_view sourceName; ///< Empty unless this is a builtin.

  bool has(uint32_t anyOf) const { return (traits & anyOf) != 0; }
  bool isBuiltin() const { return !sourceName.empty(); }
  /// May be merged with its twin, moved, or executed speculatively. (A driver must not trap on division by zero.)
  bool isPure() const { return !has(Reads | Writes | Convergent | Pinned | Terminator); }
  char result() const { return signature.front(); }
  std::string_view operands() const { return signature.substr(2); }
};

const OpInfo &info(Op op);
std::span<const OpInfo> allOps();
std::optional<Op> opNamed(std::string_view name);

bool isInDomain(Type type, Domain domain);
/// The type that a signature's letter asks for when T is `generic`, or nothing if it leaves a choice.
std::optional<Type> typeOfLetter(char letter, Type generic);

} // namespace krn::ir
