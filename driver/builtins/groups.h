// What the builtins of sub-groups and of work-groups share: the operations that combine values, and the shuffle.
#pragma once

#include "driver/builtins/call.h"

namespace krn::driver::builtins {

/// An operation by which a group combines its values.
struct Combiner {
  /// For multiplication, which no atomic instruction does, this is BAD_BINOP.
  llvm::AtomicRMWInst::BinOp operation;

  /// From the end of the builtin's name, such as the `UMin` of `GroupNonUniformUMin`.
  static Combiner of(const Call &call);
  Value *apply(Call &call, Value *a, Value *b) const;
  llvm::Constant *identity(Type *type) const;
};

/// Which work-items of the sub-group make a call together.
enum class Members : uint8_t { All, Active };

Value *ownLane(Call &call);
/// The scalar `value` of the sub-group's work-item `from`.
Value *shuffle(Call &call, Value *value, Value *from, Members members);

/// `operation` is a reduction or a scan, as SPIR-V numbers them. All work-items of the group must make the call.
Value *combineInSubGroup(Call &call, Value *value, Combiner combiner, uint64_t operation);
Value *combineInWorkGroup(Call &call, Value *value, Combiner combiner, uint64_t operation);
Value *broadcastInWorkGroup(Call &call, Value *value, Value *localId);

} // namespace krn::driver::builtins
