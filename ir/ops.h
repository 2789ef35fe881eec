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

enum Trait : uint8_t {
  Pure = 0,        ///< The result depends on the operands alone.
  Commutative = 1, ///< Pure, and the two operands may be swapped.
  Conversion = 2,  ///< Pure, with one operand.
  WorkItem = 4,    ///< Pure within one work-item.
  Reads = 8,
  Writes = 16,
  Convergent = 32, ///< Work-items take part together: it must not be moved, or be duplicated into divergent paths.
  Pinned = 64,     ///< Has no effect, but its place or identity matters.
  Terminator = 128,
};

struct OpInfo {
  Op op;
  std::string_view name;
  Domain domain;
  std::string_view signature;
  uint8_t traits;
  std::string_view sourceName; ///< Empty unless this is a builtin.

  bool has(uint8_t anyOf) const { return (traits & anyOf) != 0; }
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
