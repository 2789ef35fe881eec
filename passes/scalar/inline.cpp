// Inlining. It decides from the bottom up, on the size that each function will have, and then copies from the top
// down, into the functions that remain. So the work is in proportion to the result, however deep the calls go.
//
// Large functions with several callers stay as calls: that keeps the SPIR-V small, and a driver can still inline them.
#include "ir/builder.h"
#include "ir/clone.h"
#include "passes/analysis/call_graph.h"
#include "passes/scalar/passes.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr uint64_t SmallFunction = 8; ///< Costs about as much as calling it.
constexpr uint64_t MaxFunction = 1'000'000;

/// How many instructions all the copies of one function may add up to.
uint64_t copyBudget(InlinePolicy policy) {
  return policy == InlinePolicy::Profitable ? 400 : policy == InlinePolicy::Thorough ? 8000 : MaxFunction;
}

struct InlineDecision {
  uint64_t callers = 0;
  uint64_t size = 0; ///< With what will be inlined into it.
  bool canFail = false;
  bool isDecided = false, isRecursive = false, isInlined = false;
};
using Decisions = llvm::DenseMap<const Function *, InlineDecision>;

bool shouldInline(const Function &function, const InlineDecision &decision, InlinePolicy policy) {
  if (function.isDeclaration() || decision.isRecursive || decision.size > MaxFunction)
    return false;
  if (decision.canFail || policy == InlinePolicy::Failing)
    return decision.canFail;
  if (function.inlining != Inlining::Default)
    return function.inlining == Inlining::Always || policy == InlinePolicy::Everything;
  uint64_t extraCopies = decision.callers - (decision.callers > 0 && !function.isKernel);
  return decision.size <= SmallFunction || decision.size * extraCopies <= copyBudget(policy);
}

Decisions decide(llvm::ArrayRef<Function *> order, InlinePolicy policy) {
  Decisions decisions;
  for (Function *function : order) {
    decisions.try_emplace(function);
    for (Instruction *call : callsIn(*function))
      ++decisions[call->callee].callers;
  }
  for (Function *function : order) {
    InlineDecision &decision = decisions[function];
    for (Block &block : *function)
      for (Instruction &instruction : block) {
        ++decision.size;
        decision.canFail |= instruction.is(Op::Fail);
        if (!instruction.is(Op::Call))
          continue;
        InlineDecision &callee = decisions[instruction.callee];
        callee.isRecursive |= !callee.isDecided;
        decision.canFail |= callee.canFail;
        decision.size += callee.isInlined ? callee.size : 0;
      }
    decision.isInlined = shouldInline(*function, decision, policy);
    decision.isDecided = true;
  }
  return decisions;
}

void inlineInto(Function &function, const Decisions &decisions) {
  // Taking the last call first keeps short the part of a block that is split off.
  std::vector<Instruction *> pending = callsIn(function);
  uint64_t size = instructionCount(function);
  while (!pending.empty() && size <= 2 * MaxFunction) {
    Instruction *call = pending.back();
    pending.pop_back();
    if (!decisions.lookup(call->callee).isInlined)
      continue;
    size += instructionCount(*call->callee);
    llvm::append_range(pending, inlineCall(*call));
  }
}

} // namespace

std::vector<Instruction *> inlineCall(Instruction &call) {
  Block *before = call.block();
  Function &caller = before->function();
  const Function &callee = *call.callee;
  Block *after = before->splitBefore(&call);

  CloneMap map;
  for (Parameter *parameter : callee.parameters())
    map.values[parameter] = call.operand(parameter->index());
  std::vector<Block *> blocks;
  for (Block &block : callee)
    blocks.push_back(&block);
  cloneBlocks(blocks, caller, map, before);
  Builder(before).jump(map(callee.entry()))->location = call.location;

  Instruction *result = call.type().isVoid() ? nullptr : Builder(&call).phi(call.type());
  std::vector<Instruction *> calls;
  for (Block *original : blocks)
    for (Instruction &instruction : llvm::make_early_inc_range(*map(original))) {
      if (instruction.is(Op::Call)) {
        calls.push_back(&instruction);
      } else if (instruction.is(Op::Alloca)) {
        instruction.moveBefore(&*caller.entry()->begin());
      } else if (instruction.is(Op::Return)) {
        if (result)
          result->addIncoming(instruction.block(), instruction.operand(0));
        Builder(&instruction).jump(after);
        instruction.erase();
      }
    }
  if (result) {
    call.replaceUsesWith(result);
    if (result->operands().size() < 2)
      result->replaceAndErase(result->operands().empty() ? caller.module().constant(call.type(), 0)
                                                         : result->operand(0));
  }
  call.erase();
  return calls;
}

void inlineCalls(Module &module, InlinePolicy policy) {
  std::vector<Function *> all;
  for (const auto &function : module.functions())
    all.push_back(function.get());
  auto mayHave = [&](Op op) { return llvm::any_of(all, [&](Function *function) { return function->mayHave(op); }); };
  if (!mayHave(Op::Call) || (policy == InlinePolicy::Failing && !mayHave(Op::Fail)))
    return;
  std::vector<Function *> order = calleesFirst(all);
  Decisions decisions = decide(order, policy);
  for (Function *function : llvm::reverse(order))
    if (const InlineDecision &decision = decisions[function];
        function->isKernel || !decision.isInlined || decision.callers == 0)
      inlineInto(*function, decisions);
}

} // namespace krn::passes
