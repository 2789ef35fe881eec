// Finds the loops by their shapes, and leaves the copying to LLVM's utilities.
#include "driver/cpu/vectoriser/loop_forms.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/prepare/prepare.h"
#include "driver/cpu/vectoriser/evolution.h"
#include "driver/cpu/vectoriser/shapes.h"

#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr unsigned RecordElements = 4;
// The instructions of a loop that may be unrolled, of one that may be copied, and of a kernel in which either is done.
constexpr size_t LargestWalk = 100, LargestCopy = 1000, LargestKernel = 5000;

/// An innermost loop in which work-items have nothing to do with each other.
bool isPlain(const Loop &loop, size_t mostInstructions) {
  size_t size = 0;
  for (const BasicBlock *block : loop.blocks())
    for (const Instruction &instruction : *block)
      if (++size > mostInstructions ||
          (!primitiveOf(&instruction).empty() && !isQuery(&instruction) && !isMath(&instruction)))
        return false;
  return loop.isInnermost();
}

bool walksRow(Instruction &access, const Loop &loop, const Shapes &shapes, ScalarEvolution &evolution) {
  Value *pointer = getLoadStorePointerOperand(&access);
  if (!pointer || isa<AllocaInst>(getUnderlyingObject(pointer)) || getLoadStoreType(&access)->isVectorTy())
    return false;
  const int64_t bytes = getLoadStoreType(&access)->getScalarSizeInBits() / 8;
  if (const Shape shape = shapes.of(pointer); shape.hasStride() && std::abs(shape.stride) < RecordElements * bytes)
    return false;
  const std::optional<int64_t> step = stepOf(*pointer, loop, evolution);
  return step == bytes || step == -bytes;
}

/// Of the loops that are one block, beside the empty latch that normalising adds, and that all lanes leave together.
std::vector<BasicBlock *> findRowWalks(Function &kernel) {
  Evolution analyses(kernel);
  if (analyses.loops.empty())
    return {};
  const Shapes shapes(kernel, Shapes::Across::Lanes);
  std::vector<BasicBlock *> headers;
  for (const Loop *loop : analyses.loops.getLoopsInPreorder()) {
    BasicBlock *body = loop->getHeader();
    if (loop->getNumBlocks() == 2 && loop->getLoopLatch()->size() == 1 && loop->isLoopExiting(body) &&
        shapes.isUniform(body->getTerminator()->getOperand(0)) && isPlain(*loop, LargestWalk) &&
        any_of(*body, [&](Instruction &each) { return walksRow(each, *loop, shapes, analyses.scalars); }))
      headers.push_back(body);
  }
  return headers;
}

/// A branch around some work, on a condition that the loop does not change.
struct Guard {
  BranchInst *branch;
  bool entersIf;
};

bool dependsOnId(const Value *value, unsigned depth = 0) {
  constexpr unsigned MostDepth = 8;
  const auto *operation = dyn_cast<Instruction>(value);
  if (!operation || isa<PHINode, LoadInst>(operation) || depth == MostDepth)
    return false;
  return Shapes::isId(value) ||
         any_of(operation->operand_values(), [&](const Value *each) { return dependsOnId(each, depth + 1); });
}

SmallVector<Guard> guardsOf(const Loop &loop, const Shapes &shapes) {
  SmallVector<Guard> guards;
  for (BasicBlock *block : loop.blocks()) {
    auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    if (!branch || !branch->isConditional() || loop.isLoopExiting(block))
      continue;
    const Value *condition = branch->getCondition();
    auto isWork = [&](unsigned side) { return branch->getSuccessor(side)->getSinglePredecessor() != nullptr; };
    if (loop.isLoopInvariant(condition) && !shapes.dependsOnData(condition) && dependsOnId(condition) &&
        isWork(0) != isWork(1))
      guards.push_back({branch, isWork(0)});
  }
  return guards;
}

void copyForInterior(Loop &loop, ArrayRef<Guard> guards, LoopInfo &loops, DominatorTree &dominators) {
  BasicBlock *choice = loop.getLoopPreheader();
  BasicBlock *preheader = SplitBlock(choice, choice->getTerminator(), &dominators, &loops);
  ValueToValueMapTy map;
  SmallVector<BasicBlock *> blocks;
  cloneLoopWithPreheader(preheader, choice, &loop, map, ".interior", &loops, &dominators, blocks);
  remapInstructionsInBlocks(blocks, map);
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  for (auto [from, exit] : exits)
    for (PHINode &phi : exit->phis()) {
      Value *value = phi.getIncomingValueForBlock(from), *copy = map.lookup(value);
      phi.addIncoming(copy ? copy : value, cast<BasicBlock>(map[from]));
    }

  IRBuilder<> builder(choice->getTerminator());
  Value *skips = builder.getFalse();
  for (const auto &[branch, entersIf] : guards) {
    Value *condition = builder.CreateFreeze(branch->getCondition());
    skips = builder.CreateOr(entersIf ? builder.CreateNot(condition) : condition, skips);
    cast<BranchInst>(map[branch])->setCondition(builder.getInt1(entersIf));
  }
  Value *anySkips = createPrimitive(builder, primitive::Any, builder.getInt1Ty(), skips);
  replace(choice->getTerminator(), builder.CreateCondBr(anySkips, preheader, cast<BasicBlock>(map[preheader])));
  dominators.recalculate(*choice->getParent());
}

} // namespace

bool unrollRowWalks(Function &kernel) {
  const std::vector<BasicBlock *> headers =
      kernel.getInstructionCount() <= LargestKernel ? findRowWalks(kernel) : std::vector<BasicBlock *>();
  if (headers.empty())
    return false;
  for (BasicBlock *header : headers) // LLVM unrolls only a loop whose latch has the test.
    for (BasicBlock *latch : SmallVector<BasicBlock *, 2>(successors(header)))
      if (latch->getSingleSuccessor() == header && latch->size() == 1)
        TryToSimplifyUncondBranchFromEmptyBlock(latch);

  Evolution analyses(kernel);
  const TargetTransformInfo anyTarget(kernel.getParent()->getDataLayout());
  OptimizationRemarkEmitter remarks(&kernel, nullptr);
  for (BasicBlock *header : headers)
    UnrollLoop(analyses.loops.getLoopFor(header),
               {.Count = RecordElements, .Runtime = true, .AllowExpensiveTripCount = true}, &analyses.loops,
               &analyses.scalars, &analyses.dominators, &analyses.assumptions, &anyTarget, &remarks,
               /*PreserveLCSSA=*/true);
  return true;
}

bool copyLoopsForInterior(Function &kernel) {
  DominatorTree dominators(kernel);
  LoopInfo loops(dominators);
  if (loops.empty() || kernel.getInstructionCount() > LargestKernel)
    return false;
  const Shapes shapes(kernel, Shapes::Across::Lanes);
  std::vector<std::pair<Loop *, SmallVector<Guard>>> chosen;
  for (Loop *loop : loops.getLoopsInPreorder())
    if (SmallVector<Guard> guards = guardsOf(*loop, shapes); !guards.empty() && isPlain(*loop, LargestCopy))
      chosen.emplace_back(loop, std::move(guards));
  for (const auto &[loop, guards] : chosen)
    copyForInterior(*loop, guards, loops, dominators);
  return !chosen.empty() && canonicaliseLoops(kernel);
}

} // namespace krn::driver::cpu
