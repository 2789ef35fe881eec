// SSA construction, by Cytron's method: phis go on the iterated dominance frontier of a variable's stores, and one
// walk of the dominator tree then gives every load its value. A variable that was never stored reads as zero.
//
// Liveness is not computed, as it can cost variables times blocks. Instead, when a variable's first store dominates all
// its accesses, as a declaration's does, no phi is placed outside that store's subtree; unused phis are swept up last.
#include "ir/builder.h"
#include "passes/analysis/aliases.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

class Promoter {
public:
  Promoter(Function &function, llvm::ArrayRef<Instruction *> allocations)
      : function_(function), dominators_(function), order_(dominatorPreOrder(dominators_)),
        variables_(allocations.size()), variableOf_(function.valueCount()), blocks_(function.blockCount()) {
    for (size_t index = 0; index < allocations.size(); ++index)
      variableOf_[allocations[index]->id()] = &variables_[index];
  }

  void run() {
    removeUnreachableBlocks(function_, dominators_);
    findAccesses();
    findFrontiers();
    for (Variable &variable : variables_)
      placePhis(variable);
    for (Block *block : order_)
      rename(block);
    sweepPhis();
  }

private:
  struct Variable {
    Value *current = nullptr;
    Block *scope = nullptr; ///< Has a store that comes before every load; null if no block does.
    llvm::SmallVector<Block *, 2> stores;
  };
  struct BlockState {
    llvm::SmallVector<Block *, 2> frontier;
    llvm::SmallVector<std::pair<Variable *, Instruction *>, 0> phis;
    const Block *lastFilledFrom = nullptr;
    size_t undoSize = 0; ///< At the end of the block.
  };

  Variable *accessedBy(const Instruction &instruction) const {
    if (!instruction.is(Op::Load) && !instruction.is(Op::Store))
      return nullptr;
    const Value *pointer = instruction.operand(0);
    return pointer->isLocal() && pointer->id() < variableOf_.size() ? variableOf_[pointer->id()] : nullptr;
  }

  void findAccesses() {
    for (Block *block : order_)
      for (Instruction &access : *block) {
        Variable *variable = accessedBy(access);
        if (!variable)
          continue;
        if (!variable->current) {
          variable->current = function_.module().constant(accessedType(access), 0);
          variable->scope = access.is(Op::Store) ? block : nullptr;
        } else if (variable->scope && !dominators_.dominates(variable->scope, block)) {
          variable->scope = nullptr;
        }
        if (access.is(Op::Store) && (variable->stores.empty() || variable->stores.back() != block))
          variable->stores.push_back(block);
      }
  }

  void findFrontiers() {
    for (Block *join : order_)
      for (Instruction *edge : join->edges())
        for (Block *up = edge->block(); up != dominators_.parent(join); up = dominators_.parent(up)) {
          auto &frontier = blocks_[up->id()].frontier;
          if (!frontier.empty() && frontier.back() == join)
            break;
          frontier.push_back(join);
        }
  }

  void placePhis(Variable &variable) {
    auto &pending = variable.stores;
    while (!pending.empty())
      for (Block *join : blocks_[pending.pop_back_val()->id()].frontier) {
        auto &phis = blocks_[join->id()].phis;
        if (!phis.empty() && phis.back().first == &variable)
          continue;
        if (variable.scope && (join == variable.scope || !dominators_.dominates(variable.scope, join)))
          continue;
        phis.emplace_back(&variable, phis_.emplace_back(Builder(&*join->begin()).phi(variable.current->type())));
        pending.push_back(join);
      }
  }

  void assign(Variable *variable, Value *value) {
    undo_.emplace_back(variable, std::exchange(variable->current, value));
  }

  void rename(Block *block) {
    if (Block *parent = dominators_.parent(block))
      for (; undo_.size() > blocks_[parent->id()].undoSize; undo_.pop_back())
        undo_.back().first->current = undo_.back().second;
    for (auto [variable, phi] : blocks_[block->id()].phis)
      assign(variable, phi);
    for (Instruction &access : llvm::make_early_inc_range(*block))
      if (Variable *variable = accessedBy(access)) {
        if (access.is(Op::Store))
          assign(variable, access.operand(1));
        else
          access.replaceUsesWith(variable->current);
        access.erase();
      }
    blocks_[block->id()].undoSize = undo_.size();
    for (Block *successor : block->successors())
      if (BlockState &state = blocks_[successor->id()]; std::exchange(state.lastFilledFrom, block) != block)
        for (auto [variable, phi] : state.phis)
          phi->addIncoming(block, variable->current);
  }

  void sweepPhis() {
    auto isNew = [&](const Value *value) { return value->isLocal() && value->id() >= variableOf_.size(); };
    std::vector<bool> isLive(function_.valueCount());
    std::vector<Instruction *> pending;
    auto keep = [&](Instruction *phi) {
      if (!isLive[phi->id()])
        pending.push_back(phi);
      isLive[phi->id()] = true;
    };
    for (Instruction *phi : phis_)
      if (llvm::any_of(phi->uses(), [&](const Use &use) { return !isNew(use.user); }))
        keep(phi);
    while (!pending.empty()) {
      Instruction *phi = pending.back();
      pending.pop_back();
      for (Value *operand : phi->operands())
        if (isNew(operand))
          keep(cast<Instruction>(operand));
    }
    for (Instruction *phi : phis_)
      if (!isLive[phi->id()])
        phi->erase();
  }

  Function &function_;
  Dominators dominators_;
  std::vector<Block *> order_;
  std::vector<Variable> variables_;
  std::vector<Variable *> variableOf_; // by the allocation's id
  std::vector<BlockState> blocks_;
  std::vector<Instruction *> phis_;
  std::vector<std::pair<Variable *, Value *>> undo_;
};

} // namespace

void promoteVariables(Function &function, llvm::ArrayRef<Instruction *> variables) {
  if (variables.empty())
    return;
  Promoter(function, variables).run();
  for (Instruction *variable : variables)
    variable->erase();
}

} // namespace krn::passes
