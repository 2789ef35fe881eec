// Families of operations that several passes treat alike. Each is a run of rows in ir/ops.def.
#pragma once

#include "ir/ops.h"

namespace krn::passes {

/// An integer quotient or remainder.
inline bool isDivision(ir::Op op) { return op >= ir::Op::SDiv && op <= ir::Op::URem; }
/// Any comparison but those of floats.
inline bool isComparison(ir::Op op) { return op >= ir::Op::Eq && op <= ir::Op::ULe; }
/// An integer maximum, minimum or clamp.
inline bool isClamp(ir::Op op) { return op >= ir::Op::SMax && op <= ir::Op::UClamp; }
/// mul24 or mad24.
inline bool isProduct24(ir::Op op) { return op >= ir::Op::SMul24 && op <= ir::Op::UMad24; }

} // namespace krn::passes
