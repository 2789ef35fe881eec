// Follows the held lanes from where the schedule says that they may be, up to the next barrier, and looks for a write
// that a waiting loop could see.
#include "driver/cpu/vectoriser/held_lanes.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/shapes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// Whether at most one lane enters the block, as it does after `if (get_local_id(0) == 0)`.
bool takesOneLane(const BasicBlock &block, const Shapes &shapes) {
  const BasicBlock *before = block.getSinglePredecessor();
  const auto *branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
  const auto *test = branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
  if (!test || !test->isEquality() || branch->getSuccessor(test->getPredicate() == CmpInst::ICMP_NE) != &block)
    return false;
  const Shape left = shapes.of(test->getOperand(0)), right = shapes.of(test->getOperand(1));
  return left.kind == Shape::Strided && right.kind == Shape::Strided && left.stride != right.stride;
}

/// The kernel's parameter or local variable that an access goes to; null if that is not known.
const Value *bufferOf(const Instruction &access) {
  const Value *object = getUnderlyingObject(access.getOperand(isa<StoreInst>(access)), 0);
  return isa<Argument>(object) || primitiveOf(object) == primitive::LocalMemory ? object : nullptr;
}

/// A plain store counts if a fence may order it, or if it goes to a buffer that the loop reads.
bool mayRelease(const Instruction &write, const Loop &loop) {
  if (!write.mayWriteToMemory() || isa<LoadInst>(write) || !primitiveOf(&write).empty() || isPrivateAccess(write))
    return false;
  if (!isa<StoreInst>(write) || write.isAtomic() || write.isVolatile() || !bufferOf(write))
    return true;
  return any_of(loop.blocks(), [&](const BasicBlock *block) {
    return any_of(*block, [&](const Instruction &read) {
      return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(read) && !isPrivateAccess(read) &&
             (!bufferOf(read) || bufferOf(read) == bufferOf(write));
    });
  });
}

bool holdsUpRelease(const Loop &loop, const Shapes &shapes, const DominatorTree &dominators) {
  const BasicBlock *running = loop.getLoopLatch();
  for (const DomTreeNode *node = dominators[loop.getHeader()]; node; node = node->getIDom())
    if (takesOneLane(*node->getBlock(), shapes))
      running = node->getBlock();

  SetVector<const BasicBlock *> ahead;
  for (const unsigned step : shapes.schedule().stepOf(running).waiting)
    ahead.insert(shapes.schedule().steps()[step].block);
  for (size_t next = 0; next < ahead.size(); ++next)
    for (const Instruction &instruction : *ahead[next]) {
      if (primitiveOf(&instruction) == primitive::Barrier)
        break;
      if (mayRelease(instruction, loop))
        return true;
      if (instruction.isTerminator())
        ahead.insert(succ_begin(&instruction), succ_end(&instruction));
    }
  return false;
}

} // namespace

const Instruction *findWaitForHeldLane(Function &kernel) {
  if (!usesPrimitive(kernel, {primitive::Yield}))
    return nullptr;
  const Shapes shapes(kernel, Shapes::Across::Lanes);
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  for (const Instruction &instruction : instructions(kernel))
    if (const Loop *loop = loops.getLoopFor(instruction.getParent());
        loop && primitiveOf(&instruction) == primitive::Yield && holdsUpRelease(*loop, shapes, dominators))
      return &instruction;
  return nullptr;
}

} // namespace krn::driver::cpu
