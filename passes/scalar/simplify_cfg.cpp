// Simplifies control flow: takes branches whose outcome is known, skips empty blocks, sends an edge past a test that
// it decides, and joins a block to its only successor.
#include "ir/builder.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

/// Phis are searched for a predecessor, so changing many edges of a very wide join would take quadratic time.
constexpr size_t MaxJoinWidth = 64;

Block *knownTarget(const Instruction &terminator) {
  if (!terminator.is(Op::Branch) && !terminator.is(Op::Switch))
    return nullptr;
  if (llvm::all_of(terminator.targets(), [&](Block *target) { return target == terminator.target(0); }))
    return terminator.target(0);
  auto bits = constantBits(terminator.operand(0));
  if (!bits)
    return nullptr;
  if (terminator.is(Op::Branch))
    return terminator.target(*bits ? 0 : 1);
  for (unsigned index = 1; index < terminator.operands().size(); ++index)
    if (constantBits(terminator.operand(index)) == bits)
      return terminator.target(index);
  return terminator.target(0);
}

bool foldTerminator(Block *block) {
  Instruction *terminator = block->terminator();
  Instruction *flip = terminator->is(Op::Branch) ? match(terminator->operand(0), Op::Xor) : nullptr;
  if (flip && constantBits(flip->operand(1)) == 1) {
    Block *then = terminator->target(0);
    terminator->setOperand(0, flip->operand(0));
    terminator->setTarget(0, terminator->target(1));
    terminator->setTarget(1, then);
    eraseIfDead(flip);
  }
  Block *target = knownTarget(*terminator);
  if (target)
    jumpInstead(block, target);
  return target != nullptr;
}

bool absorbSuccessor(Block *block) {
  Instruction *jump = match(block->terminator(), Op::Jump);
  Block *next = jump ? jump->target(0) : nullptr;
  if (!next || next == block || next->edges().size() != 1)
    return false;
  for (Instruction *phi : next->phis())
    phi->replaceAndErase(phi->operand(0));
  jump->erase();
  for (Instruction &instruction : llvm::make_early_inc_range(*next))
    instruction.moveToEnd(block);
  for (Block *successor : block->successors())
    successor->renameIncoming(next, block);
  next->erase();
  return true;
}

/// Sends `from` straight to `target`, which it reaches through `middle`, unless the phis there could not tell it apart.
bool bypass(Block *from, Block *middle, Block *target) {
  llvm::SmallVector<Instruction *> phis = target->phis();
  if (target == middle || from->successors().size() > MaxJoinWidth ||
      (!phis.empty() && (target->edges().size() > MaxJoinWidth || llvm::is_contained(from->successors(), target))))
    return false;
  for (Instruction *phi : phis)
    phi->addIncoming(from, phi->incomingFor(middle));
  for (Instruction *phi : middle->phis())
    phi->removeIncoming(from);
  retarget(from, middle, target);
  return true;
}

bool skipIfEmpty(Block *block) {
  Instruction *jump = match(&*block->begin(), Op::Jump);
  if (!jump || block->unrollHint != 0 || block->edges().size() > MaxJoinWidth)
    return false;
  bool changed = false;
  for (Block *from : block->predecessors())
    changed |= bypass(from, block, jump->target(0));
  if (changed && block->edges().empty())
    block->erase();
  return changed;
}

/// A block that only branches on a phi, as `a && b` leaves behind, is skipped by the edges that bring a constant.
bool threadEdges(Block *block, llvm::ArrayRef<unsigned> position) {
  Instruction *phi = match(&*block->begin(), Op::Phi), *branch = block->terminator();
  if (!phi || phi->next() != branch || !branch->is(Op::Branch) || branch->operand(0) != phi ||
      phi->uses().size() != 1 || block->edges().size() > MaxJoinWidth)
    return false;
  // Skipping a loop's header would give the loop a second entry.
  llvm::SmallVector<Block *, 4> predecessors = block->predecessors();
  if (llvm::any_of(predecessors, [&](Block *from) { return position[from->id()] >= position[block->id()]; }))
    return false;
  bool changed = false;
  for (Block *from : predecessors)
    if (auto bits = constantBits(phi->incomingFor(from)); bits && phi->operands().size() > 1)
      changed |= bypass(from, block, branch->target(*bits ? 0 : 1));
  return changed;
}

} // namespace

bool simplifyCfg(Function &function) {
  bool changed = false;
  for (Block &block : function)
    changed |= foldTerminator(&block);

  std::vector<Block *> order = removeUnreachableBlocks(function);
  std::vector<unsigned> position(function.blockCount());
  for (unsigned index = 0; index < order.size(); ++index)
    position[order[index]->id()] = index;
  for (Block *block : order) {
    if (block->isErased())
      continue;
    while (absorbSuccessor(block))
      changed = true;
    changed |= threadEdges(block, position) || skipIfEmpty(block);
  }
  return changed;
}

} // namespace krn::passes
