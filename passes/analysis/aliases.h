// Which memory an instruction touches, and whether two instructions may touch the same.
#pragma once

#include "ir/function.h"

#include <llvm/ADT/DenseMap.h>

namespace krn::passes {

/// A pointer as another pointer and a constant number of bytes.
struct Address {
  ir::Value *base = nullptr;
  int64_t offset = 0;
  bool operator==(const Address &) const = default;
};
Address addressOf(ir::Value *pointer);

/// A load or a store that is not volatile.
inline bool isPlainAccess(const ir::Instruction &instruction) {
  return (instruction.is(ir::Op::Load) || instruction.is(ir::Op::Store)) && !instruction.isVolatile;
}
/// The type that a load, a store or an atomic moves.
inline ir::Type accessedType(const ir::Instruction &access) {
  return access.type().isVoid() ? access.operand(1)->type() : access.type();
}

/// Bytes of memory. Without a base, it is all that another function or work-item can reach.
struct Footprint {
  Address address;
  uint64_t bytes = 0;
  ir::Value *object = nullptr; ///< The allocation, global or parameter that it lies in, if known.
};

class Aliases {
public:
  /// Barriers, fences, atomics, calls and volatile accesses touch everything, so that nothing moves across them.
  std::optional<Footprint> read(const ir::Instruction &instruction);
  std::optional<Footprint> written(const ir::Instruction &instruction);
  /// Whether a write to one can change the other.
  bool mayOverlap(const Footprint &a, const Footprint &b);

  /// The allocation, global or parameter that the pointer is derived from, or null.
  ir::Value *objectOf(ir::Value *pointer);

private:
  Footprint footprint(ir::Value *pointer, uint64_t bytes) { return {addressOf(pointer), bytes, objectOf(pointer)}; }
  bool isHidden(ir::Value *object);

  llvm::DenseMap<ir::Value *, ir::Value *> objects_;
  llvm::DenseMap<ir::Value *, bool> isHidden_;
};

} // namespace krn::passes
