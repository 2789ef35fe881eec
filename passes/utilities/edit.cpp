// Changes to the control-flow graph that several passes make.
#include "passes/utilities/edit.h"

#include "ir/builder.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace krn::passes {
using namespace ir;
namespace {

using BlockSet = llvm::SmallSetVector<Block *, 4>;

/// The instruction before which a use reads its value. A phi reads at the end of a predecessor.
Instruction *placeOf(const Use &use) {
  return use.user->is(Op::Phi) ? use.user->incomingBlocks()[use.index]->terminator() : use.user;
}

} // namespace

std::vector<Block *> removeUnreachableBlocks(Function &function) {
  std::vector<Block *> order = reversePostOrder(function);
  std::vector<bool> isReachable(function.blockCount());
  for (Block *block : order)
    isReachable[block->id()] = true;
  for (Block &block : llvm::make_early_inc_range(function))
    if (!isReachable[block.id()])
      block.erase();
  return order;
}

void removeUnreachableBlocks(Function &function, const Dominators &dominators) {
  for (Block &block : llvm::make_early_inc_range(function))
    if (!dominators.isReachable(&block))
      block.erase();
}

void jumpInstead(Block *block, Block *target) {
  for (Block *successor : BlockSet(block->successors().begin(), block->successors().end()))
    if (successor != target)
      for (Instruction *phi : successor->phis())
        phi->removeIncoming(block);
  Builder builder(block);
  builder.location = block->terminator()->location;
  block->terminator()->erase();
  builder.jump(target);
}

void retarget(Block *block, const Block *from, Block *to) {
  Instruction *terminator = block->terminator();
  for (unsigned index = 0; index < terminator->targets().size(); ++index)
    if (terminator->target(index) == from)
      terminator->setTarget(index, to);
}

Block *splitPredecessors(Block *block, llvm::ArrayRef<Block *> predecessors) {
  Block *middle = block->function().addBlock(predecessors.back());
  Builder builder(middle);
  builder.location = predecessors.back()->terminator()->location;
  for (Instruction *phi : block->phis()) {
    Value *value = phi->incomingFor(predecessors.front());
    if (llvm::any_of(predecessors, [&](Block *from) { return phi->incomingFor(from) != value; })) {
      Instruction *merged = builder.phi(phi->type());
      for (Block *from : predecessors)
        merged->addIncoming(from, phi->incomingFor(from));
      value = merged;
    }
    for (Block *from : predecessors)
      phi->removeIncoming(from);
    phi->addIncoming(middle, value);
  }
  for (Block *from : predecessors)
    retarget(from, block, middle);
  builder.jump(block);
  return middle;
}

std::pair<Instruction *, Instruction *> branchBefore(Instruction *position, Value *condition) {
  Block *before = position->block(), *after = before->splitBefore(position);
  Block *then = before->function().addBlock(before), *otherwise = before->function().addBlock(then);
  Builder(before).branch(condition, then, otherwise);
  return {Builder(then).jump(after), Builder(otherwise).jump(after)};
}

void cloneRegion(llvm::ArrayRef<Block *> blocks, CloneMap &map) {
  cloneBlocks(blocks, blocks.front()->function(), map);
  for (Block *block : blocks)
    for (Block *successor : BlockSet(block->successors().begin(), block->successors().end()))
      if (map(successor) == successor)
        for (Instruction *phi : successor->phis())
          phi->addIncoming(map(block), map(phi->incomingFor(block)));
}

void demoteLiveOuts(llvm::ArrayRef<Block *> blocks, std::vector<Instruction *> &variables) {
  llvm::SmallPtrSet<Block *, 8> inside(blocks.begin(), blocks.end());
  for (Block *block : blocks)
    for (Instruction &value : *block) {
      llvm::SmallVector<Use> outside;
      for (const Use &use : value.uses())
        if (!inside.contains(placeOf(use)->block()))
          outside.push_back(use);
      if (outside.empty())
        continue;
      Builder builder(block->terminator());
      Instruction *variable = variables.emplace_back(builder.allocate(value.type(), value.type().size(), 1));
      builder.store(variable, &value, 1);
      for (const Use &use : outside)
        use.user->setOperand(use.index, Builder(placeOf(use)).load(value.type(), variable, 1));
    }
}

Loops canonicalLoops(Function &function) {
  Loops loops(function);
  removeUnreachableBlocks(function, loops.dominators());
  bool changed = false;
  for (const Loop &loop : loops.all()) {
    if (loop.preheader && loop.latch)
      continue;
    llvm::SmallVector<Block *> entries, latches;
    for (Block *from : loop.header->predecessors())
      (loops.contains(loop, from) ? latches : entries).push_back(from);
    if (!loop.preheader)
      splitPredecessors(loop.header, entries);
    if (!loop.latch)
      splitPredecessors(loop.header, latches);
    changed = true;
  }
  if (changed)
    return Loops(function);
  return loops;
}

Instruction *cloneInstruction(const Instruction &original, const CloneMap &map, Instruction *position) {
  llvm::SmallVector<Value *> operands;
  for (Value *operand : original.operands())
    operands.push_back(map(operand));
  Builder builder(position);
  builder.location = original.location;
  return builder.create(original.op(), original.type(), operands, original.attributes());
}

void eraseIfDead(Value *value) {
  llvm::SmallVector<Value *> pending{value};
  while (!pending.empty()) {
    auto *instruction = dyn_cast<Instruction>(pending.pop_back_val());
    if (instruction && !instruction->isErased() && instruction->uses().empty() && !instruction->hasSideEffects()) {
      llvm::append_range(pending, instruction->operands());
      instruction->erase();
    }
  }
}

} // namespace krn::passes
