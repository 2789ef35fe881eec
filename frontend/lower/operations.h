// C's operators and conversions on IR values, whose integers have no sign.
#pragma once

#include "frontend/check/tree.h"
#include "ir/builder.h"

namespace krn::frontend {

/// What a Convert expression does.
ir::Value *convert(ir::Builder &builder, ir::Value *value, const Type *from, const Type *to);

/// An operand, and whether it is a product that the source wrote in this very expression.
struct Operand {
  ir::Value *value;
  bool isProduct = false;
};

/// `type` is that of the left operand. Comparing vectors gives -1 or 0 in each lane.
ir::Value *arithmetic(ir::Builder &builder, Arithmetic how, const Type *type, Operand left, Operand right);

/// A scalar is its own one lane.
llvm::SmallVector<ir::Value *, 16> lanesOf(ir::Builder &builder, ir::Value *value);

/// Whether the top bit of each lane is set.
ir::Value *isNegative(ir::Builder &builder, ir::Value *value);

/// The integer type of the same shape.
inline ir::Type asInteger(ir::Type type) { return ir::Type::integer(type.bits()).withLanes(type.lanes()); }

/// No instruction if it has that type already.
inline ir::Value *bitcast(ir::Builder &builder, ir::Value *value, ir::Type to) {
  return value->type() == to ? value : builder.create(ir::Op::Bitcast, to, value);
}
inline ir::Value *bitsOf(ir::Builder &builder, ir::Value *value) {
  return bitcast(builder, value, asInteger(value->type()));
}

} // namespace krn::frontend
