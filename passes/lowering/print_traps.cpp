// Makes each `__builtin_trap` print its message and end the work-item. This is for SPIR-V that any host may load: such
// a host knows nothing of the fault record, and a kernel that other compilers accept must keep its parameters.
#include "ir/builder.h"
#include "ir/trap.h"
#include "passes/analysis/call_graph.h"
#include "passes/lowering/passes.h"
#include "passes/scalar/passes.h"

namespace krn::passes {
using namespace ir;

void printTraps(Module &module) {
  inlineCalls(module, InlinePolicy::Failing);
  std::vector<Function *> trapping;
  for (Function *kernel : kernelsOf(module)) {
    auto isOtherFailure = [](const Instruction &each) {
      return each.is(Op::Fail) && constantBits(each.operand(1)) != TrapDetail;
    };
    if (!kernel->mayHave(Op::Fail) || findInstruction(*kernel, isOtherFailure)) // That needs the record anyway.
      continue;
    for (Block &block : *kernel)
      if (Instruction *trap = match(block.terminator(), Op::Fail)) {
        Builder builder(trap);
        builder.create(Op::Printf, I32, {module.addString("%s\n"), trap->operand(0)});
        builder.ret();
        trap->erase();
        if (!llvm::is_contained(trapping, kernel))
          trapping.push_back(kernel);
      }
  }
  keepBarriersWholeIn(module, trapping);
}

} // namespace krn::passes
