// Who calls whom, and other plain walks over a module or a function.
#pragma once

#include "ir/module.h"

namespace krn::passes {

/// The function's calls, in the order of its blocks.
std::vector<ir::Instruction *> callsIn(const ir::Function &function);

/// The roots and all that they call, each after its callees, except where the calls form a cycle.
std::vector<ir::Function *> calleesFirst(llvm::ArrayRef<ir::Function *> roots);

std::vector<ir::Function *> kernelsOf(const ir::Module &module);

size_t instructionCount(const ir::Function &function);

/// The first instruction that passes the test, or null. Calls are not followed.
ir::Instruction *findInstruction(const ir::Function &function, llvm::function_ref<bool(const ir::Instruction &)> test);

} // namespace krn::passes
