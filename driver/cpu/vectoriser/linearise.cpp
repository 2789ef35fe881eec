// Linearises divergent control flow, and keeps the branches that are uniform.
//
// Each block gets a variable for its mask, and each phi one for its value. Taking an edge adds lanes to the target's
// mask and blends their values into its variables. The vector then goes to the first block that is waited for, whose
// guard passes it on if no lane is there. A divergent loop needs nothing more: its latch is such a block.
//
//   if (c) x = f(); else x = g();          if (any(m & c))  { mask(m & c);  x = f(); }
//                                          if (any(m & !c)) { mask(m & !c); x = m & !c ? g() : x; }
#include "driver/cpu/vectoriser/linearise.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/callees.h"
#include "driver/cpu/vectoriser/prices.h"
#include "driver/cpu/vectoriser/schedule.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// A block of this size costs less than the wrong guesses of its guard.
constexpr size_t LargestUnguarded = 8;

bool isCheap(const Instruction &instruction) {
  return instruction.isTerminator() ||
         (isSafeToSpeculativelyExecute(&instruction) && !instruction.mayReadFromMemory() && !divides(instruction) &&
          (!isa<CallInst>(instruction) || isa<IntrinsicInst>(instruction)));
}

class Lineariser {
public:
  Lineariser(Function &kernel, const Schedule &schedule)
      : kernel_(kernel), schedule_(schedule), steps_(schedule.steps()), nodes_(steps_.size()),
        builder_(kernel.getContext()) {}

  void run(Vectors vectors) {
    for (unsigned number = 0; number < steps_.size(); ++number)
      declareVariables(number);
    builder_.SetInsertPoint(
        &*find_if(kernel_.front(), [](const Instruction &first) { return !isa<AllocaInst>(first); }));
    entryMask_ = builder_.getTrue();
    if (vectors == Vectors::AsCalled) {
      Instruction *mask = parametersOf(kernel_).back();
      builder_.SetInsertPoint(mask->getNextNode());
      entryMask_ = mask;
    }
    if (vectors == Vectors::MayBePartial) {
      Value *lane = createPrimitive(builder_, primitive::SubGroupLocalId, builder_.getInt32Ty());
      entryMask_ =
          builder_.CreateICmpSLT(lane, createPrimitive(builder_, primitive::SubGroupSize, builder_.getInt32Ty()));
    }
    for (unsigned number = 0; number < steps_.size(); ++number)
      enter(number);
    for (unsigned number = 0; number < steps_.size(); ++number)
      leave(number);
    for (const Node &node : nodes_)
      for (const auto &[phi, variable] : node.phis)
        phi->eraseFromParent();

    DominatorTree dominators(kernel_);
    PromoteMemToReg(variables_, dominators);
  }

private:
  struct Node {
    BasicBlock *guard = nullptr;
    const Instruction *onlyWayIn = nullptr; ///< The branch that leads here, if there is but one.
    bool mayRunEmpty = false;               ///< Whether it goes without the guard that it would need.
    AllocaInst *arrived = nullptr;          ///< The lanes that wait for the block.
    Value *mask = nullptr;
    SmallVector<std::pair<PHINode *, AllocaInst *>, 2> phis;
  };

  BasicBlock *createBlock(const char *name, BasicBlock *before) {
    return BasicBlock::Create(kernel_.getContext(), name, &kernel_, before);
  }
  Value *read(AllocaInst *variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }

  /// Whether a block may as well run for no lane: it only computes a little, and no later one counts on its lanes.
  bool isHarmless(unsigned number) const {
    const Schedule::Step &step = steps_[number];
    auto copes = [&](const BasicBlock *next) {
      const unsigned target = schedule_.numberOf(next);
      return target >= step.waiting[0] || (target > number && steps_[target].needsGuard());
    };
    return step.block->size() <= LargestUnguarded && !isUnlikely(*step.block) &&
           (step.diverges || step.block->getSingleSuccessor()) && all_of(successors(step.block), copes) &&
           all_of(*step.block, isCheap) &&
           none_of(steps_, [&](const Schedule::Step &other) { return other.origin == number && other.rejoins; });
  }

  void declareVariables(unsigned number) {
    const Schedule::Step &step = steps_[number];
    Node &node = nodes_[number];
    builder_.SetInsertPoint(steps_[step.origin].block->getTerminator());
    auto declare = [&](Value *initial) {
      AllocaInst *variable = variables_.emplace_back(createVariable(kernel_, initial->getType()));
      builder_.CreateStore(initial, variable);
      return variable;
    };
    if (!step.waiting.empty() && !step.rejoins)
      node.arrived = declare(builder_.getFalse());
    for (PHINode &phi : step.block->phis())
      node.phis.emplace_back(&phi, declare(UndefValue::get(phi.getType())));
    if (const BasicBlock *before = step.block->getSinglePredecessor())
      node.onlyWayIn = before->getTerminator();
    node.mayRunEmpty = step.needsGuard() && node.onlyWayIn && isHarmless(number);
    if (step.needsGuard() && !node.mayRunEmpty)
      node.guard = createBlock("guard", step.block);
  }

  void enter(unsigned number) {
    const Schedule::Step &step = steps_[number];
    Node &node = nodes_[number];
    if (node.guard) {
      builder_.SetInsertPoint(node.guard);
      Value *any = createPrimitive(builder_, primitive::Any, builder_.getInt1Ty(), read(node.arrived));
      BranchInst *branch = builder_.CreateCondBr(any, step.block, startOf(step.waiting[0]));
      if (node.onlyWayIn) { // A rare path stays rare, so that its calls cost the others no registers.
        branch->copyMetadata(*node.onlyWayIn, LLVMContext::MD_prof);
        if (node.onlyWayIn->getSuccessor(0) != step.block)
          branch->swapProfMetadata();
      }
    }
    if (number != 0)
      builder_.SetInsertPoint(&*step.block->getFirstInsertionPt());
    node.mask = node.arrived ? read(node.arrived) : step.waiting.empty() ? entryMask_ : nodes_[step.origin].mask;
    for (const auto &[phi, variable] : node.phis)
      phi->replaceAllUsesWith(read(variable));
    createPrimitive(builder_, primitive::Mask, builder_.getVoidTy(), node.mask);
  }

  /// Sends the lanes `mask` from one step to another, and returns the other's number.
  unsigned takeEdge(const Schedule::Step &from, BasicBlock *to, Value *mask) {
    const unsigned target = schedule_.numberOf(to);
    const Node &node = nodes_[target];
    const bool othersWait = is_contained(from.waiting, target);
    if (node.arrived)
      builder_.CreateStore(othersWait ? builder_.CreateOr(read(node.arrived), mask) : mask, node.arrived);
    // If nothing else needs the edge's mask, lanes that go the other way get the values too, and later bring their own.
    Value *present = node.arrived ? mask : nodes_[schedule_.numberOf(from.block)].mask;
    for (const auto &[phi, variable] : node.phis) {
      Value *value = phi->getIncomingValueForBlock(from.block);
      if (!isa<UndefValue>(value))
        builder_.CreateStore(othersWait ? builder_.CreateSelect(present, value, read(variable)) : value, variable);
    }
    return target;
  }

  BasicBlock *startOf(unsigned number) const {
    return nodes_[number].guard ? nodes_[number].guard : steps_[number].block;
  }

  void leave(unsigned number) {
    const Schedule::Step &step = steps_[number];
    auto *branch = dyn_cast<BranchInst>(step.block->getTerminator());
    if (!branch)
      return;
    Value *mask = nodes_[number].mask;
    const unsigned firstWaiting = step.waiting.empty() ? steps_.size() : step.waiting[0];
    if (step.diverges) {
      builder_.SetInsertPoint(branch);
      Value *condition = branch->getCondition();
      const unsigned taken = takeEdge(step, branch->getSuccessor(0), builder_.CreateAnd(condition, mask));
      const unsigned other =
          takeEdge(step, branch->getSuccessor(1), builder_.CreateAnd(builder_.CreateNot(condition), mask));
      builder_.CreateBr(startOf(std::min({taken, other, firstWaiting})));
      branch->eraseFromParent();
      return;
    }
    for (unsigned index = 0; index < branch->getNumSuccessors(); ++index) {
      BasicBlock *edge = createBlock("edge", step.block->getNextNode());
      builder_.SetInsertPoint(edge);
      const unsigned target = takeEdge(step, branch->getSuccessor(index), mask);
      builder_.CreateBr(target <= firstWaiting && !nodes_[number].mayRunEmpty
                            ? steps_[target].block
                            : startOf(std::min(target, firstWaiting)));
      branch->setSuccessor(index, edge);
    }
  }

  Function &kernel_;
  const Schedule &schedule_;
  const std::vector<Schedule::Step> &steps_;
  std::vector<Node> nodes_;
  IRBuilder<> builder_;
  std::vector<AllocaInst *> variables_;
  Value *entryMask_ = nullptr;
};

} // namespace

void linearise(Function &kernel, const Schedule &schedule, Vectors vectors) {
  Lineariser(kernel, schedule).run(vectors);
}

} // namespace krn::driver::cpu
