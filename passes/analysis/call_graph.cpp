// Who calls whom, and other plain walks over a module or a function.
#include "passes/analysis/call_graph.h"

#include <llvm/ADT/DenseSet.h>

namespace krn::passes {
using namespace ir;

std::vector<Instruction *> callsIn(const Function &function) {
  std::vector<Instruction *> calls;
  if (!function.mayHave(Op::Call))
    return calls;
  for (Block &block : function)
    for (Instruction &instruction : block)
      if (instruction.is(Op::Call))
        calls.push_back(&instruction);
  return calls;
}

std::vector<Function *> calleesFirst(llvm::ArrayRef<Function *> roots) {
  struct Frame {
    Function *function;
    std::vector<Instruction *> callsLeft;
  };
  std::vector<Function *> order;
  std::vector<Frame> stack;
  llvm::DenseSet<Function *> seen;
  auto enter = [&](Function *function) {
    if (seen.insert(function).second)
      stack.push_back({function, callsIn(*function)});
  };
  for (Function *root : roots) {
    enter(root);
    while (!stack.empty()) {
      Frame &top = stack.back();
      if (top.callsLeft.empty()) {
        order.push_back(top.function);
        stack.pop_back();
      } else {
        Function *callee = top.callsLeft.back()->callee;
        top.callsLeft.pop_back();
        enter(callee);
      }
    }
  }
  return order;
}

std::vector<Function *> kernelsOf(const Module &module) {
  std::vector<Function *> kernels;
  for (const auto &function : module.functions())
    if (function->isKernel && !function->isDeclaration())
      kernels.push_back(function.get());
  return kernels;
}

size_t instructionCount(const Function &function) {
  size_t count = 0;
  for (const Block &block : function)
    count += std::distance(block.begin(), block.end());
  return count;
}

Instruction *findInstruction(const Function &function, llvm::function_ref<bool(const Instruction &)> test) {
  for (Block &block : function)
    for (Instruction &instruction : block)
      if (test(instruction))
        return &instruction;
  return nullptr;
}

} // namespace krn::passes
