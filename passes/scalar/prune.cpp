// Drops the functions and globals that no kernel uses. It runs first, as most of a large program comes from headers.
#include "passes/analysis/call_graph.h"
#include "passes/scalar/passes.h"

#include <llvm/ADT/DenseSet.h>

namespace krn::passes {
using namespace ir;

void prune(Module &module) {
  llvm::DenseSet<const Function *> functions;
  llvm::DenseSet<const Global *> globals;
  std::vector<const Global *> pending;
  auto keep = [&](const Global *global) {
    if (global && globals.insert(global).second)
      pending.push_back(global);
  };
  for (Function *function : calleesFirst(kernelsOf(module))) {
    functions.insert(function);
    if (globals.size() == module.globals().size())
      continue;
    for (Block &block : *function)
      for (Instruction &instruction : block)
        for (Value *operand : instruction.operands())
          keep(dyn_cast<Global>(operand));
  }
  while (!pending.empty()) {
    const Global *global = pending.back();
    pending.pop_back();
    for (const Global::Relocation &relocation : global->relocations)
      keep(relocation.target);
  }
  module.eraseFunctions([&](const Function &function) { return !functions.contains(&function); });
  module.eraseGlobals([&](const Global &global) { return !globals.contains(&global); });
}

} // namespace krn::passes
