// Makes float divisions and square roots correctly rounded, by doing them in double. A device may be a few units in
// the last place off in float, but not in double; and double has so many more bits that rounding twice does no harm.

#include "ir/builder.h"
#include "passes/lowering/passes.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {

void divideAndSqrtInDouble(ir::Module &module) {
  for (const auto &function : module.functions())
    for (ir::Block &block : *function)
      for (ir::Instruction &instruction : llvm::make_early_inc_range(block)) {
        ir::Type type = instruction.type();
        if (type.scalar() != ir::F32 || (!instruction.is(ir::Op::FDiv) && !instruction.is(ir::Op::Sqrt)))
          continue;
        ir::Builder builder(&instruction);
        llvm::SmallVector<ir::Value *> wide;
        for (ir::Value *operand : instruction.operands())
          wide.push_back(builder.create(ir::Op::FPExt, ir::F64.withLanes(type.lanes()), {operand}));
        instruction.replaceAndErase(builder.create(ir::Op::FPTrunc, type, {builder.apply(instruction.op(), wide)}));
      }
}

} // namespace krn::passes
