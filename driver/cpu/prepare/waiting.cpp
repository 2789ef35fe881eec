// A loop may wait if a poll in it has a say in when it ends. There are two exceptions, which end by their own effort:
// the usual retry around a compare-and-swap, and a loop that takes jobs from a counter until there are none.
#include "driver/cpu/prepare/waiting.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/prepare/prepare.h"
#include "driver/spirv/source_lines.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// How many operations may lie between a compare-and-swap and the branch that tests its success.
constexpr unsigned SuccessTestDepth = 6;

Value *withoutBitCasts(Value *value) {
  while (auto *cast = dyn_cast<BitCastInst>(value))
    value = cast->getOperand(0);
  return value;
}

/// Whether `value` is what the swap's location held in this round of the loop, or at the end of the last one.
bool isFresh(Value *value, const AtomicCmpXchgInst &swap, const Loop &loop) {
  value = withoutBitCasts(value);
  if (auto *phi = dyn_cast<PHINode>(value); phi && phi->getParent() == loop.getHeader())
    value = withoutBitCasts(phi->getIncomingValueForBlock(loop.getLoopLatch()));
  if (auto *field = dyn_cast<ExtractValueInst>(value))
    return field->getAggregateOperand() == &swap;
  const auto *load = dyn_cast<LoadInst>(value);
  return load && loop.contains(load) &&
         load->getPointerOperand()->stripPointerCasts() == swap.getPointerOperand()->stripPointerCasts();
}

/// What `value` simplifies to in a round in which the swap succeeds.
Value *afterSuccess(Value *value, AtomicCmpXchgInst &swap, unsigned depth) {
  if (auto *field = dyn_cast<ExtractValueInst>(value); field && field->getAggregateOperand() == &swap)
    return field->getIndices()[0] == 0 ? swap.getCompareOperand() : ConstantInt::getTrue(swap.getContext());
  auto *operation = dyn_cast<Instruction>(value);
  if (depth == 0 || !operation || !isa<CmpInst, CastInst, BinaryOperator, SelectInst>(operation))
    return value;
  SmallVector<Value *, 3> operands;
  for (Value *operand : operation->operand_values())
    operands.push_back(afterSuccess(operand, swap, depth - 1));
  Value *simpler = simplifyInstructionWithOperands(operation, operands, swap.getModule()->getDataLayout());
  return simpler ? simpler : value;
}

/// Whether the branch's block offers a swap the value last seen, and leaves the loop if that succeeds.
bool endsRetry(BranchInst &branch, const Loop &loop) {
  for (Instruction &instruction : *branch.getParent())
    if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction); swap && isFresh(swap->getCompareOperand(), *swap, loop))
      if (auto *taken = dyn_cast<ConstantInt>(afterSuccess(branch.getCondition(), *swap, SuccessTestDepth)))
        return !loop.contains(branch.getSuccessor(taken->isZero()));
  return false;
}

/// Whether the branch stays in the loop only while a counter that each round raises is below a bound. A semaphore looks
/// the same, except that its loop takes the step back.
bool endsCount(const BranchInst &branch, const Loop &loop) {
  const auto *test = dyn_cast<ICmpInst>(branch.getCondition());
  if (!test)
    return false;
  const bool isSwapped = loop.isLoopInvariant(test->getOperand(0));
  CmpInst::Predicate stays = isSwapped ? test->getSwappedPredicate() : test->getPredicate();
  if (!loop.contains(branch.getSuccessor(0)))
    stays = CmpInst::getInversePredicate(stays);
  const auto *count = dyn_cast<AtomicRMWInst>(test->getOperand(isSwapped));
  const auto *step =
      count && count->getOperation() == AtomicRMWInst::Add ? dyn_cast<ConstantInt>(count->getValOperand()) : nullptr;
  if (!step || !step->getValue().isStrictlyPositive() || !loop.contains(count) ||
      !loop.isLoopInvariant(count->getPointerOperand()) || !loop.isLoopInvariant(test->getOperand(!isSwapped)) ||
      !(ICmpInst::isLT(stays) || ICmpInst::isLE(stays)))
    return false;
  return none_of(count->getPointerOperand()->users(), [&](const User *user) {
    const auto *other = dyn_cast<Instruction>(user);
    return other && other != count && loop.contains(other) && other->mayWriteToMemory();
  });
}

bool endsByItself(const Loop &loop, const DominatorTree &dominators) {
  return any_of(loop.blocks(), [&](BasicBlock *block) {
    auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    return branch && loop.isLoopExiting(block) && dominators.dominates(block, loop.getLoopLatch()) &&
           (endsRetry(*branch, loop) || endsCount(*branch, loop));
  });
}

/// The instructions of the loop that have a say in when it ends. Where the path through a round matters, all its
/// branches are taken to have one.
SetVector<const Instruction *> decidersOf(const Loop &loop, const DominatorTree &dominators) {
  SetVector<const Instruction *> deciders;
  bool pathMatters = false;
  for (const BasicBlock *block : loop.blocks())
    if (loop.isLoopExiting(block)) {
      deciders.insert(block->getTerminator());
      pathMatters |= !dominators.dominates(block, loop.getLoopLatch());
    }
  bool hasAllBranches = false;
  for (size_t next = 0; next < deciders.size(); ++next) {
    const Instruction *decider = deciders[next];
    pathMatters |= isa<PHINode>(decider) && decider->getParent() != loop.getHeader();
    if (pathMatters && !std::exchange(hasAllBranches, true))
      for (const BasicBlock *block : loop.blocks())
        deciders.insert(block->getTerminator());
    for (const Value *operand : decider->operand_values())
      if (const auto *source = dyn_cast<Instruction>(operand); source && loop.contains(source))
        deciders.insert(source);
  }
  return deciders;
}

/// The access by which the loop may wait, or null.
const Instruction *findWait(const Loop &loop, const DominatorTree &dominators) {
  bool hasPoll = false, hasFence = false, hasBarrier = false;
  for (const BasicBlock *block : loop.blocks())
    for (const Instruction &instruction : *block) {
      hasPoll |= polls(instruction);
      hasFence |= isa<FenceInst>(instruction);
      hasBarrier |= primitiveOf(&instruction) == primitive::Barrier;
    }
  if ((!hasPoll && !hasFence) || endsByItself(loop, dominators))
    return nullptr;
  // A fence makes a poll of any load. And what a poll saw may be handed on in memory: to the group, or in a variable.
  for (const Instruction *decider : decidersOf(loop, dominators))
    if (polls(*decider) || (decider->mayReadFromMemory() && !isQuery(decider) &&
                            (hasFence || hasBarrier || !isa<LoadInst>(decider) || isPrivateAccess(*decider))))
      return decider;
  return nullptr;
}

} // namespace

bool polls(const Instruction &instruction) {
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    return !instruction.use_empty();
  return isa<LoadInst, MemTransferInst>(instruction) && (instruction.isVolatile() || instruction.isAtomic()) &&
         !isPrivateAccess(instruction);
}

bool yieldInWaitingLoops(Function &kernel, Toolchain &toolchain) {
  if (none_of(instructions(kernel), [](const Instruction &each) { return polls(each) || isa<FenceInst>(each); }))
    return false;
  makeLoopsCanonical(kernel, toolchain);
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  SmallVector<std::pair<BasicBlock *, const Instruction *>> waits;
  for (const Loop *loop : loops.getLoopsInPreorder())
    if (const Instruction *wait = loop->getLoopLatch() ? findWait(*loop, dominators) : nullptr)
      waits.emplace_back(loop->getLoopLatch(), wait);
  for (const auto &[latch, wait] : waits) {
    IRBuilder<> builder(latch->getTerminator());
    createPrimitive(builder, primitive::Yield, builder.getVoidTy())
        ->setMetadata(spirv::LineMetadata, wait->getMetadata(spirv::LineMetadata));
  }
  return !waits.empty();
}

} // namespace krn::driver::cpu
