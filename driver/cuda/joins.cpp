// Protects the joins of the control flow, where the threads of a warp meet again.
//
// The assembler of CUDA 13.0 first decides where a warp is whole, and later leads branches around a join whose outcome
// they know. It also misses the join after a loop with two entries. Either way a divided warp runs code that takes it
// to be whole: a barrier opens early, or each part updates a register that they share. RandomKernels.WarpsMeetAgain
// exposes both faults.
#include "driver/cuda/ptx.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

namespace krn::driver::cuda {

using namespace llvm;

namespace {

const Value *conditionOf(const BasicBlock &block) {
  if (const auto *choice = dyn_cast<SwitchInst>(block.getTerminator()))
    return choice->getCondition();
  const auto *branch = dyn_cast<BranchInst>(block.getTerminator());
  return branch && branch->isConditional() ? branch->getCondition() : nullptr;
}

/// What the block's branch learns about: its condition, or the values that the condition compares.
SmallVector<const Value *, 2> testedBy(const BasicBlock &block) {
  const Value *condition = conditionOf(block);
  if (!condition)
    return {};
  const auto *comparison = dyn_cast<CmpInst>(condition);
  if (!comparison)
    return {condition};
  SmallVector<const Value *, 2> tested(comparison->operand_values());
  erase_if(tested, [](const Value *value) { return isa<Constant>(value); });
  return tested;
}

using Testers = DenseMap<const Value *, SmallVector<const BasicBlock *, 2>>;

/// Whether some path into the join may know which way it will branch, and would miss nothing by going there directly.
bool canBeBypassed(const BasicBlock &join, const Testers &testers, const DominatorTree &dominators) {
  if (any_of(join, [](const Instruction &instruction) { return instruction.mayReadOrWriteMemory(); }))
    return false;
  const BasicBlock *fork = dominators[&join]->getIDom()->getBlock();
  auto isOnTheWay = [&](const BasicBlock *block) {
    return dominators.dominates(fork, block) && !dominators.dominates(&join, block);
  };
  auto isKnown = [&](const Value *value) { return isa<Constant>(value) || any_of(testers.lookup(value), isOnTheWay); };
  return all_of(testedBy(join), [&](const Value *value) {
    const auto *phi = dyn_cast<PHINode>(value);
    return phi && phi->getParent() == &join ? any_of(phi->incoming_values(), isKnown) : isKnown(value);
  });
}

/// Ends the block with PTX that LLVM may not copy or move.
void pin(BasicBlock &block, StringRef ptx) {
  IRBuilder<> builder(block.getTerminator());
  auto *signature = FunctionType::get(builder.getVoidTy(), false);
  builder.CreateCall(InlineAsm::get(signature, ptx, "", /*hasSideEffects=*/true))->setConvergent();
}

} // namespace

bool hasLoopWithTwoEntries(Function &function) {
  if (function.isDeclaration())
    return false;
  ReversePostOrderTraversal<Function *> order(&function);
  const LoopInfo loops{DominatorTree(function)};
  return containsIrreducibleCFG<BasicBlock *>(order, loops);
}

void pinJoins(Function &function) {
  if (function.isDeclaration())
    return;
  Testers testers;
  for (const BasicBlock &block : function)
    for (const Value *value : testedBy(block))
      testers[value].push_back(&block);

  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (BasicBlock &block : function) {
    if (!conditionOf(block) || !block.hasNPredecessorsOrMore(2) || !dominators.isReachableFromEntry(&block))
      continue;
    const Loop *loop = loops.isLoopHeader(&block) ? loops.getLoopFor(&block) : nullptr;
    if (loop && count_if(successors(&block), [&](const BasicBlock *next) { return loop->contains(next); }) < 2)
      continue;
    if (canBeBypassed(block, testers, dominators))
      pin(block, "pmevent 0;"); // A signal to profilers: the cheapest instruction that the assembler keeps.
    else if (loop)
      pin(block, ""); // LLVM would copy a short header into its predecessors, and so give the loop two entries.
  }
}

} // namespace krn::driver::cuda
