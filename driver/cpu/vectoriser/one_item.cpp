// Chooses the loops for LLVM's vectoriser, so that the estimate can count on it and no float sum is reordered.
#include "driver/cpu/vectoriser/one_item.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/evolution.h"

#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr const char *WalkMark = "krn.walk";
constexpr unsigned FewestTrips = 32, LargestWalk = 200;

bool stepsByOne(Instruction &access, const Loop &loop, ScalarEvolution &evolution) {
  const auto *walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(getLoadStorePointerOperand(&access)));
  const auto *step = walk && walk->getLoop() == &loop ? dyn_cast<SCEVConstant>(walk->getOperand(1)) : nullptr;
  return step && 8 * step->getAPInt().abs() == getLoadStoreType(&access)->getScalarSizeInBits();
}

bool canShareVector(Instruction &instruction, Loop &loop, ScalarEvolution &evolution) {
  if (auto *phi = dyn_cast<PHINode>(&instruction)) {
    RecurrenceDescriptor reduction;
    return phi->getType()->isIntOrPtrTy() &&
           (isa<SCEVAddRecExpr>(evolution.getSCEV(phi)) || RecurrenceDescriptor::isReductionPHI(phi, &loop, reduction));
  }
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return isTriviallyVectorizable(call->getIntrinsicID()) && !call->getType()->isVectorTy();
  if (instruction.getType()->isVectorTy() || instruction.isAtomic() || instruction.isVolatile())
    return false;
  return !isa<LoadInst, StoreInst>(instruction) ||
         (!getLoadStoreType(&instruction)->isVectorTy() && stepsByOne(instruction, loop, evolution)) ||
         (isa<LoadInst>(instruction) && loop.isLoopInvariant(instruction.getOperand(0)));
}

/// Whether a trip may read what an earlier one wrote to the same buffer. LLVM tests separate buffers at run time.
bool passesThroughMemory(BasicBlock &body, ScalarEvolution &evolution) {
  return any_of(body, [&](Instruction &store) {
    return isa<StoreInst>(store) && any_of(body, [&](Instruction &other) {
             Value *written = store.getOperand(1), *pointer = getLoadStorePointerOperand(&other);
             return pointer && getUnderlyingObject(pointer) == getUnderlyingObject(written) &&
                    evolution.getSCEV(pointer) != evolution.getSCEV(written);
           });
  });
}

bool isWalk(Loop &loop, ScalarEvolution &evolution) {
  BasicBlock &body = *loop.getHeader();
  if (loop.getNumBlocks() != 1 || !loop.getLoopPreheader() || body.size() > LargestWalk ||
      none_of(body, [](const Instruction &each) { return each.mayReadOrWriteMemory(); }) ||
      !all_of(body, [&](Instruction &each) { return canShareVector(each, loop, evolution); }))
    return false;
  const unsigned mostTrips = evolution.getSmallConstantMaxTripCount(&loop);
  return evolution.hasLoopInvariantBackedgeTakenCount(&loop) && (mostTrips == 0 || mostTrips >= FewestTrips) &&
         !passesThroughMemory(body, evolution);
}

/// LLVM's code generator makes a shuffle of a row of insertions only if all come from vectors. This makes one of those
/// that come from the commonest vector, and leaves the other insertions.
void foldSwizzle(InsertElementInst &last) {
  const unsigned count = cast<FixedVectorType>(last.getType())->getNumElements();
  SmallVector<Value *> fields, sources;
  for (unsigned index = 0; index < count; ++index) {
    auto *extract = dyn_cast_or_null<ExtractElementInst>(fields.emplace_back(findScalarElement(&last, index)));
    sources.push_back(extract && isa<ConstantInt>(extract->getIndexOperand()) ? extract->getVectorOperand() : nullptr);
  }
  const auto *source =
      find_if(sources, [&](const Value *each) { return each && 2 * llvm::count(sources, each) > count; });
  if (source == sources.end() || !is_contained(sources, nullptr) || is_contained(fields, nullptr))
    return;
  SmallVector<int> picks;
  for (auto [field, from] : zip(fields, sources))
    picks.push_back(from == *source ? cast<ConstantInt>(cast<User>(field)->getOperand(1))->getSExtValue() : -1);
  IRBuilder<> builder(&last);
  Value *vector = builder.CreateShuffleVector(*source, picks);
  for (unsigned index = 0; index < count; ++index)
    if (picks[index] < 0)
      vector = builder.CreateInsertElement(vector, fields[index], index);
  replace(&last, vector);
}

} // namespace

bool markWalks(Function &kernel) {
  if (none_of(kernel, [](const BasicBlock &block) { return is_contained(successors(&block), &block); }))
    return false;
  Evolution analyses(kernel);
  bool hasWalks = false;
  for (Loop *loop : analyses.loops.getLoopsInPreorder()) {
    if (!isWalk(*loop, analyses.scalars)) {
      addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
      continue;
    }
    hasWalks = true;
    for (Instruction &instruction : *loop->getHeader())
      instruction.setMetadata(WalkMark, MDNode::get(kernel.getContext(), {}));
  }
  return hasWalks;
}

bool isInWalk(const Instruction &instruction) { return instruction.hasMetadata(WalkMark); }

bool vectoriseWithinItem(Function &kernel, Toolchain &toolchain) {
  for (InsertElementInst *insertion : collect<InsertElementInst>(kernel))
    if (none_of(insertion->users(), [](const User *user) { return isa<InsertElementInst>(user); }))
      foldSwizzle(*insertion);
  const bool hasWalks = markWalks(kernel);
  if (hasWalks)
    toolchain.run(kernel, "loop-vectorize");
  return hasWalks;
}

} // namespace krn::driver::cpu
