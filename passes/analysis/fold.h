// Evaluation of operations on constants.
#pragma once

#include "ir/module.h"

namespace krn::passes {

/// What the instruction would give with these operands, or null. Only what every device computes to the same bits is
/// folded: not float division or math functions, nothing that gives a NaN, and nothing unspecified.
ir::Constant *fold(const ir::Instruction &instruction, llvm::ArrayRef<ir::Constant *> operands);

/// The value of this type at `offset` in a constant table, or null.
ir::Constant *foldLoad(ir::Module &module, const ir::Global &table, int64_t offset, ir::Type type);

} // namespace krn::passes
