// Spreads dependence on an id along uses, and through the regions of the branches that it reaches.
#include "passes/launch/grid/replication.h"

#include "ir/builder.h"
#include "passes/analysis/aliases.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace krn::passes {
using namespace ir;

Instruction *unifyExits(Function &function) {
  llvm::SmallVector<Instruction *> exits;
  for (Block &block : function)
    if (block.successors().empty())
      exits.push_back(block.terminator());
  Block *last = function.addBlock();
  for (Instruction *exit : exits) {
    Builder(exit).jump(last);
    exit->erase();
  }
  return Builder(last).ret();
}

Replication::Replication(const Function &function, llvm::ArrayRef<Value *> ids)
    : dominators_(function), postDominator_(function.blockCount()), exitDistance_(function.blockCount()),
      isPerCopy_(function.valueCount()), isInRegion_(function.blockCount()) {
  findPostDominators(function);
  for (Value *id : ids)
    mark(id);
  for (Block *block : dominators_.order()) {
    if (exitDistance_[block->id()] == 0)
      obstacle_ = block->terminator();
    for (Instruction &instruction : *block)
      if (instruction.is(Op::Alloca) || instruction.has(Atomic))
        mark(&instruction);
  }
  while (!pending_.empty() && !obstacle_) {
    Value *value = pending_.back();
    pending_.pop_back();
    for (const Use &use : value->uses())
      if (use.user->isTerminator())
        enclose(use.user->block());
      else
        mark(use.user);
  }
}

/// The iterative algorithm of Cooper, Harvey and Kennedy, on the reversed graph.
void Replication::findPostDominators(const Function &function) {
  auto exit = llvm::find_if(function, [](Block &block) { return block.successors().empty(); });
  std::vector<Block *> postOrder;
  std::vector<std::pair<Block *, llvm::ArrayRef<Instruction *>>> path{{&*exit, exit->edges()}};
  exitDistance_[exit->id()] = 1;
  while (!path.empty()) {
    auto &[block, edges] = path.back();
    if (edges.empty()) {
      postOrder.push_back(block);
      path.pop_back();
      continue;
    }
    Block *from = edges.front()->block();
    edges = edges.drop_front();
    if (std::exchange(exitDistance_[from->id()], 1) == 0)
      path.emplace_back(from, from->edges());
  }
  for (size_t index = 0; index < postOrder.size(); ++index)
    exitDistance_[postOrder[index]->id()] = postOrder.size() - index;

  postDominator_[exit->id()] = &*exit;
  postOrder.pop_back();
  for (bool changed = true; std::exchange(changed, false);)
    for (Block *block : llvm::reverse(postOrder)) {
      Block *common = nullptr;
      for (Block *next : block->successors())
        if (postDominator_[next->id()])
          common = common ? commonPostDominator(common, next) : next;
      changed |= std::exchange(postDominator_[block->id()], common) != common;
    }
}

Block *Replication::commonPostDominator(Block *a, Block *b) const {
  while (a != b) {
    Block *&farther = exitDistance_[a->id()] > exitDistance_[b->id()] ? a : b;
    farther = postDominator_[farther->id()];
  }
  return a;
}

void Replication::mark(Value *value) {
  if (!isPerCopy_[value->id()])
    pending_.push_back(value);
  isPerCopy_[value->id()] = true;
}

/// Collects the region's blocks. If they have another way in, or lack `inner`, moves an end outwards and returns true.
bool Replication::grow(Region &region, const Block *inner) const {
  llvm::SetVector<Block *> blocks;
  auto follow = [&](const Block *block) {
    for (Block *next : block->successors())
      if (next != region.after)
        blocks.insert(next);
  };
  follow(region.before);
  for (size_t index = 0; index < blocks.size(); ++index)
    follow(blocks[index]);

  bool hasOtherEntry = blocks.contains(region.before) || llvm::any_of(blocks, [&](Block *block) {
                         return llvm::any_of(block->edges(), [&](Instruction *edge) {
                           return edge->block() != region.before && !blocks.contains(edge->block());
                         });
                       });
  if (hasOtherEntry && dominators_.parent(region.before)) {
    region.before = dominators_.parent(region.before);
    region.after = commonPostDominator(region.after, postDominator_[region.before->id()]);
    return true;
  }
  if (hasOtherEntry || (inner != region.before && !llvm::is_contained(blocks, inner))) {
    region.after = postDominator_[region.after->id()];
    return true;
  }
  region.blocks.assign(blocks.begin(), blocks.end());
  return false;
}

void Replication::enclose(Block *block) {
  if (isInRegion(block) || llvm::any_of(regions_, [&](const Region &region) { return region.before == block; }))
    return;
  Region region{block, postDominator_[block->id()]};
  while (grow(region, block)) {
  }
  for (Block *inside : region.blocks) {
    isInRegion_[inside->id()] = true;
    for (Instruction &instruction : *inside) {
      mark(&instruction);
      if (instruction.info().has(Convergent))
        obstacle_ = &instruction;
    }
  }
  auto isSwallowed = [&](const Region &other) { return isInRegion(other.before) || other.before == region.before; };
  for (const Region &other : regions_)
    if (isSwallowed(other) && other.after != region.after && !llvm::is_contained(region.blocks, other.after))
      obstacle_ = block->terminator(); // Two regions that cross, which only a goto can make.
  if (isInRegion(region.before))
    obstacle_ = block->terminator();
  for (Instruction *phi : region.after->phis())
    mark(phi);
  llvm::erase_if(regions_, isSwallowed);
  regions_.push_back(std::move(region));
}

} // namespace krn::passes
