// Chooses the loops for LLVM's vectoriser, so that the estimate can count on it and no float sum is reordered.
#include "driver/cpu/vectoriser/one_item.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/evolution.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr const char *WalkMark = "krn.walk";
constexpr unsigned FewestTrips = 32, LargestWalk = 200;
constexpr unsigned LongestStep = 4; ///< In elements, as over the fields of a record.
constexpr int64_t FarBytes = 256;   ///< What was written this far back is in no vector that is still to be stored.

bool takesShortSteps(Instruction &access, const Loop &loop, ScalarEvolution &evolution) {
  const std::optional<int64_t> step = stepOf(*getLoadStorePointerOperand(&access), loop, evolution);
  const int64_t longest = LongestStep * getLoadStoreType(&access)->getScalarSizeInBits() / 8;
  return step && -longest <= *step && *step <= longest;
}

bool canShareVector(Instruction &instruction, Loop &loop, ScalarEvolution &evolution) {
  if (auto *phi = dyn_cast<PHINode>(&instruction); phi && phi->getParent() == loop.getHeader()) {
    RecurrenceDescriptor reduction;
    return phi->getType()->isIntOrPtrTy() &&
           (isa<SCEVAddRecExpr>(evolution.getSCEV(phi)) || RecurrenceDescriptor::isReductionPHI(phi, &loop, reduction));
  }
  if (instruction.getType()->isVectorTy() || instruction.isAtomic() || instruction.isVolatile())
    return false;
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return isTriviallyVectorizable(call->getIntrinsicID());
  if (!isa<LoadInst, StoreInst>(instruction))
    return !isa<SwitchInst>(instruction);
  return (!getLoadStoreType(&instruction)->isVectorTy() && takesShortSteps(instruction, loop, evolution)) ||
         (isa<LoadInst>(instruction) && loop.isLoopInvariant(instruction.getOperand(0)));
}

/// Whether a trip may read what a recent one wrote. LLVM tests at run time what has no known distance.
bool passesThroughMemory(ArrayRef<Instruction *> accesses, ScalarEvolution &evolution) {
  auto addressOf = [&](Instruction *access) { return evolution.getSCEV(getLoadStorePointerOperand(access)); };
  for (Instruction *store : accesses)
    for (Instruction *load : accesses) {
      if (!isa<StoreInst>(store) || !isa<LoadInst>(load))
        continue;
      const auto *distance = dyn_cast<SCEVConstant>(evolution.getMinusSCEV(addressOf(store), addressOf(load)));
      if (distance && distance->getAPInt().isStrictlyPositive() && distance->getAPInt().slt(FarBytes))
        return true;
    }
  return false;
}

/// LLVM 15 does not know `test ? sum + term : sum` for a reduction of integers, but knows `sum + (test ? term : 0)`.
void exposeSums(Loop &loop) {
  using namespace PatternMatch;
  for (PHINode &sum : loop.getHeader()->phis()) {
    Value *test = nullptr, *term = nullptr, *next = sum.getIncomingValueForBlock(loop.getLoopLatch());
    if (!match(next, m_Select(m_Value(test), m_OneUse(m_c_Add(m_Specific(&sum), m_Value(term))), m_Specific(&sum))))
      continue;
    auto *choice = cast<SelectInst>(next);
    auto *addition = cast<Instruction>(choice->getTrueValue());
    IRBuilder<> builder(choice);
    replace(choice, builder.CreateAdd(&sum, builder.CreateSelect(test, term, Constant::getNullValue(sum.getType()))));
    addition->eraseFromParent();
  }
}

bool isWalk(Loop &loop, ScalarEvolution &evolution) {
  if (!loop.isInnermost() || !loop.getLoopPreheader() || !loop.getLoopLatch() ||
      loop.getExitingBlock() != loop.getLoopLatch())
    return false;
  const unsigned mostTrips = evolution.getSmallConstantMaxTripCount(&loop);
  if (!evolution.hasLoopInvariantBackedgeTakenCount(&loop) || (mostTrips != 0 && mostTrips < FewestTrips))
    return false;
  exposeSums(loop);
  SmallVector<Instruction *> accesses;
  size_t size = 0;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      if (++size > LargestWalk || !canShareVector(instruction, loop, evolution))
        return false;
      if (isa<LoadInst, StoreInst>(instruction))
        accesses.push_back(&instruction);
    }
  return !accesses.empty() && !passesThroughMemory(accesses, evolution);
}

size_t countLoops(const Function &function) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(function, backEdges);
  return backEdges.size();
}

} // namespace

bool markWalks(Function &kernel) {
  if (countLoops(kernel) == 0)
    return false;
  Evolution analyses(kernel);
  bool hasWalks = false;
  for (Loop *loop : analyses.loops.getLoopsInPreorder()) {
    if (!isWalk(*loop, analyses.scalars)) {
      addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
      continue;
    }
    hasWalks = true;
    for (BasicBlock *block : loop->blocks())
      for (Instruction &instruction : *block)
        instruction.setMetadata(WalkMark, MDNode::get(kernel.getContext(), {}));
  }
  return hasWalks;
}

bool isInWalk(const Instruction &instruction) { return instruction.hasMetadata(WalkMark); }

bool vectoriseWithinItem(Function &kernel, Toolchain &toolchain) {
  if (!markWalks(kernel))
    return false;
  const size_t loops = countLoops(kernel);
  toolchain.run(kernel, "loop-vectorize");
  return countLoops(kernel) > loops;
}

} // namespace krn::driver::cpu
