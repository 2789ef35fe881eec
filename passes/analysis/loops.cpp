// Finds loops from the inside out, by walking backwards from each header's back edges.
#include "passes/analysis/loops.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;

Loops::Loops(const Function &function) : dominators_(function), loopOf_(function.blockCount()) {
  for (Block *block : llvm::reverse(dominators_.order()))
    discover(block);
  for (Loop &loop : llvm::reverse(loops_))
    if (loop.parent) {
      loop.depth = loop.parent->depth + 1;
      loop.parent->isInnermost = false;
    }
  for (Block *block : dominators_.order())
    for (Loop *loop = loopOf_[block->id()]; loop; loop = loop->parent)
      loop->blocks.push_back(block);
}

void Loops::discover(Block *header) {
  llvm::SmallVector<Block *> pending, entries;
  for (Instruction *edge : header->edges())
    if (Block *from = edge->block(); dominators_.isReachable(from))
      (dominators_.dominates(header, from) ? pending : entries).push_back(from);
  if (pending.empty())
    return;

  Loop &loop = loops_.emplace_back();
  loop.header = header;
  loop.latch = pending.size() == 1 ? pending.front() : nullptr;
  loop.preheader = entries.size() == 1 && entries.front()->successors().size() == 1 ? entries.front() : nullptr;
  loopOf_[header->id()] = &loop;
  while (!pending.empty()) {
    Block *block = pending.pop_back_val();
    if (Loop *inner = loopOf_[block->id()]) {
      while (inner->parent)
        inner = inner->parent;
      if (inner == &loop)
        continue;
      inner->parent = &loop;
      block = inner->header;
    } else {
      loopOf_[block->id()] = &loop;
    }
    for (Instruction *edge : block->edges())
      if (dominators_.isReachable(edge->block()))
        pending.push_back(edge->block());
  }
}

bool Loops::contains(const Loop &loop, const Block *block) const {
  const Loop *around = of(block);
  while (around && around->depth > loop.depth)
    around = around->parent;
  return around == &loop;
}

bool Loops::isInvariant(const Loop &loop, const Value *value) const {
  const auto *instruction = dyn_cast<Instruction>(value);
  return !instruction || !contains(loop, instruction->block());
}

llvm::SmallVector<Block *> Loops::exitingBlocks(const Loop &loop) const {
  llvm::SmallVector<Block *> exiting;
  for (Block *block : loop.blocks)
    if (llvm::any_of(block->successors(), [&](Block *next) { return !contains(loop, next); }))
      exiting.push_back(block);
  return exiting;
}

std::vector<Block *> dominatorPreOrder(const Dominators &dominators) {
  std::vector<Block *> order, pending{dominators.order().front()};
  while (!pending.empty()) {
    order.push_back(pending.back());
    pending.pop_back();
    llvm::append_range(pending, llvm::reverse(dominators.children(order.back())));
  }
  return order;
}

} // namespace krn::passes
