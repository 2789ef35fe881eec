// Replaces short branches with straight code, which suits SIMD lanes. Only cheap, pure instructions are speculated.
//
//     if (c) x = a + 1; else x = b;      =>    x = select(c, a + 1, b);
//     if (c) { if (d) f(); }             =>    if (c && d) f();
//
// That && is one `and`. The instructions of `d` now also run where `c` is false, and may overflow there, so `c` must be
// its first operand (see ir/ops.def).
#include "ir/builder.h"
#include "passes/analysis/cost.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr unsigned MaxSpeculated = 6, MaxSelects = 8, MaxJoinWidth = 16;

bool isCheap(const Instruction &instruction) {
  return instruction.info().isPure() && costOf(instruction) <= instruction.type().lanes();
}

/// Whether the block is entered by one edge, and may as well run always.
bool canSpeculate(const Block *block) {
  unsigned count = 0;
  for (Instruction &instruction : *block)
    if (!instruction.isTerminator() && (!isCheap(instruction) || ++count > MaxSpeculated))
      return false;
  return block->edges().size() == 1;
}

void speculate(Block *block, Instruction *before) {
  for (Instruction &instruction : llvm::make_early_inc_range(*block))
    if (!instruction.isTerminator())
      instruction.moveBefore(before);
}

/// Gives the join's phis, for `block`, a choice between what they had for the two ways there.
void selectIncoming(Block *join, Block *block, Value *condition, Block *ifTrue, Block *ifFalse) {
  Builder builder(block->terminator());
  for (Instruction *phi : join->phis()) {
    Value *then = phi->incomingFor(ifTrue), *otherwise = phi->incomingFor(ifFalse);
    if (phi->incomingFor(block))
      phi->removeIncoming(block);
    phi->addIncoming(block, then == otherwise ? then : builder.apply(Op::Select, {condition, then, otherwise}));
  }
}

bool canSelect(const Block *join, const Block *ifTrue, const Block *ifFalse) {
  if (join->edges().size() > MaxJoinWidth)
    return false;
  unsigned count = 0;
  for (Instruction *phi : join->phis()) {
    Type type = phi->type();
    if (phi->incomingFor(ifTrue) != phi->incomingFor(ifFalse) &&
        (++count > MaxSelects || !(type.isNumber() || type.isBool() || type.isPointer())))
      return false;
  }
  return true;
}

bool convertDiamond(Block *block, Instruction &branch) {
  std::array<Block *, 2> last{}, end{}; // on each side: the block before the join, and the join
  for (unsigned side : {0, 1}) {
    Block *target = branch.target(side);
    bool isArm = target->terminator()->is(Op::Jump) && canSpeculate(target);
    last[side] = isArm ? target : block;
    end[side] = isArm ? target->successors().front() : target;
  }
  Block *join = end[0];
  if (join != end[1] || last[0] == last[1] || !canSelect(join, last[0], last[1]))
    return false;
  for (Block *arm : last)
    if (arm != block)
      speculate(arm, &branch);
  selectIncoming(join, block, branch.operand(0), last[0], last[1]);
  Builder(&branch).jump(join);
  branch.erase();
  for (Block *arm : last)
    if (arm != block)
      arm->erase();
  return true;
}

/// A loop's exits stay apart, since one of them may count its trips.
bool mergeTests(Block *block, Instruction &branch, const Loops &loops) {
  for (unsigned side : {0, 1}) {
    Block *second = branch.target(side), *shared = branch.target(1 - side);
    Instruction *inner = match(second->terminator(), Op::Branch);
    if (!inner || second == block || !canSpeculate(second) || llvm::count(inner->targets(), shared) != 1)
      continue;
    unsigned innerSide = inner->target(0) == shared;
    Block *onward = inner->target(innerSide);
    if (loops.of(shared) != loops.of(block) || loops.of(onward) != loops.of(block) || !canSelect(shared, block, second))
      continue;
    speculate(second, &branch);
    selectIncoming(shared, block, branch.operand(0), side == 0 ? second : block, side == 0 ? block : second);
    Builder builder(&branch);
    auto passes = [&](Instruction &test, unsigned on) {
      return on ? builder.logicalNot(test.operand(0)) : test.operand(0);
    };
    Value *first = passes(branch, side);
    builder.branch(builder.apply(Op::And, {first, passes(*inner, innerSide)}), onward, shared);
    branch.erase();
    for (Instruction *phi : onward->phis())
      phi->addIncoming(block, phi->incomingFor(second));
    second->erase();
    return true;
  }
  return false;
}

} // namespace

void convertIfs(Function &function) {
  constexpr unsigned MaxRounds = 3;
  for (unsigned round = 0; round < MaxRounds; ++round) {
    Loops loops(function);
    removeUnreachableBlocks(function, loops.dominators());
    bool changed = false;
    for (Block *block : llvm::reverse(loops.dominators().order()))
      while (!block->isErased() && block->terminator()->is(Op::Branch) &&
             (convertDiamond(block, *block->terminator()) || mergeTests(block, *block->terminator(), loops)))
        changed = true;
    if (!changed)
      break;
    cleanUp(function);
  }
}

} // namespace krn::passes
