// The built-in functions of OpenCL C: their names, their overloads, and how each is lowered.
//
// A signature is as in ir/ops.def, and speaks of one generic type T. These letters are added:
//   I  the signed integer of T's shape       R  a relation's result: int for a scalar, else I
//   j  uint                                  z  size_t
//   X  T's scalar with the mask's lanes      Y  the unsigned mask for X, as long as the last argument
//   o  the row's `other` type                O  any value of the size of `other`
//   A  volatile T in shared memory           E  a pointer to events
//   b  bool      B  a ballot, uint4          k  a cluster's size, which is a constant
//   M  a memory order                        Z  a memory scope
//   =  any scalar, as it is                  V  const T anywhere
//   p  writable void anywhere                q  const void anywhere
//   <  any generic pointer                   >  the same, in the space `immediate`
//   C  const S anywhere      D  writable S   H  const half anywhere     h  writable half
//   L  local T    K  const local T           G  global T    J  const global T
//   m  any image     r  one to read          w  one to write     a  an image array     2, 3  with so many dimensions
//   c  int coordinates for the first argument     x  float coordinates     y  its dimensions
//
// Many builtins are written in OpenCL C. In such a `body` the parameters are a, b, c and so on. The types T, S and U
// are as above, R is the result's, and L is the number of T's lanes. A `void *` parameter is a pointer to bytes there.
#pragma once

#include "frontend/check/tree.h"

#include <llvm/ADT/SmallVector.h>

namespace krn::frontend {

struct Builtin {
  // clang-format off
  enum class Form : uint8_t {
    Direct,         // `op` of the arguments, then of `immediate` if there is one
    Literal,        // the float whose value is `immediate`: 0 for infinity, 1 for NaN
    Written,        // by its `body`
    EachLane,       // as Direct, for each lane of the first argument
    FirstArgument, Nothing, WorkItem, Barrier, Copy, SpaceCast,
    Dot, Cross, Compare, Classify, AnyOrAll, Select, BitSelect, Shuffle, Convert, Reinterpret,
    VectorLoad, VectorStore, HalfLoad, HalfStore, GroupCopy,
    AtomicExchange, AtomicSubtract, AtomicStep, AtomicCompare, TestAndSet,
    Collective, LogicalCollective, SubGroupRelative, ImageLayers, ImageDimensions,
    Printf, Assert, Trap,
  };
  enum Class : uint8_t { Finite, Infinite, NotANumber, Normal, SignBit, Ordered, Unordered, LessOrGreater };
  // clang-format on

  std::string_view name, signature;
  unsigned scalars = 0; ///< A bit for each Scalar that T may be of.
  unsigned lanes = 0;   ///< A bit for each number of lanes that T may have.
  Form form = Form::Direct;
  ir::Op op{};
  std::optional<int> immediate;
  ir::Rounding rounding = ir::Rounding::Default;
  bool saturate = false;
  const Type *other = nullptr;
  ir::MemoryOrder order = ir::MemoryOrder::Default; ///< Of an atomic whose call names none.
  const char *body = nullptr;
  /// Gives the result for a constant argument of so many bits, so that a call can be a constant expression.
  uint64_t (*fold)(uint64_t value, unsigned bits) = nullptr;
  std::string_view extension{}; ///< The extension or feature that brings it, if any.
  unsigned since = 100;         ///< The first language version that has it.
};

/// One way to call a function, built in or not.
struct Overload {
  const Type *result = nullptr;
  llvm::SmallVector<const Type *, 5> parameters;
  const Function *function = nullptr;
  const Builtin *builtin = nullptr;
  const Type *generic = nullptr; ///< A builtin's T.
};

/// The rows for a name, whatever the device and the version; none if it is no builtin.
std::vector<Builtin> builtinsNamed(std::string_view name, const Types &types);

/// The further extension that one overload needs, if any.
std::string_view extensionFor(const Overload &overload);

/// For suggestions. Names that are made of parts, such as `convert_int4_sat`, are left out.
std::vector<std::string_view> builtinNames();

/// Adds the overloads of a row that could suit these arguments: those of their lanes, address spaces and image.
/// `unusable` has a bit for each Scalar that the program cannot compute with.
void addOverloads(const Builtin &builtin, ArrayRef<const Expression *> arguments, unsigned unusable, Types &types,
                  llvm::SmallVectorImpl<Overload> &overloads);

} // namespace krn::frontend
