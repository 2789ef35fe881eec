// Orders a function's blocks, and works out where lanes may be waiting.
#include "driver/cpu/vectoriser/schedule.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

using namespace llvm;

namespace krn::driver::cpu {

Schedule::Schedule(Function &function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);

  // The dominator tree, except that what follows a loop hangs from its header, after the loop's own blocks.
  DenseMap<const BasicBlock *, SmallVector<BasicBlock *, 2>> inside, after;
  BasicBlock *exit = nullptr;
  ReversePostOrderTraversal<Function *> order(&function);
  for (BasicBlock *block : drop_begin(order)) {
    const BasicBlock *parent = dominators.getNode(block)->getIDom()->getBlock();
    const Loop *left = nullptr;
    for (const Loop *loop = loops.getLoopFor(parent); loop && !loop->contains(block); loop = loop->getParentLoop())
      left = loop;
    if (succ_empty(block))
      exit = block;
    else
      (left ? after[left->getHeader()] : inside[parent]).push_back(block);
  }

  for (std::vector<Step> stack{{&function.getEntryBlock()}}; !stack.empty();) {
    const unsigned number = steps_.size();
    const BasicBlock *block = steps_.emplace_back(stack.back()).block;
    stack.pop_back();
    for (BasicBlock *child : reverse(after[block]))
      stack.push_back({child, number - 1}); // A header comes right after its preheader.
    for (BasicBlock *child : reverse(inside[block]))
      stack.push_back({child, number});
  }
  if (exit)
    steps_.push_back({exit});
  for (unsigned number = 0; number < steps_.size(); ++number)
    numbers_[steps_[number].block] = number;
  findRejoins();
}

void Schedule::findRejoins() {
  std::vector<unsigned> farthest(steps_.size());
  for (unsigned number = 0; number < steps_.size(); ++number) {
    Step &step = steps_[number];
    for (const BasicBlock *successor : successors(step.block))
      farthest[number] = std::max(farthest[number], numberOf(successor));
    step.rejoins = std::all_of(&farthest[step.origin], &farthest[number], [&](unsigned to) { return to <= number; });
  }
  // The lanes of a loop's later rounds come from its latch, and may be fewer.
  for (unsigned number = 0; number < steps_.size(); ++number)
    if (const BasicBlock *next = steps_[number].block->getSingleSuccessor(); next && numberOf(next) <= number)
      steps_[numberOf(next)].rejoins = false;
}

bool Schedule::update(function_ref<bool(const BasicBlock &)> diverges) {
  bool isNews = false;
  for (Step &step : steps_)
    if (!step.diverges && diverges(*step.block))
      isNews = step.diverges = true;
  while (isNews && propagate()) {
  }
  return isNews;
}

bool Schedule::addWaiting(unsigned number, ArrayRef<unsigned> waiting) {
  SmallVector<unsigned, 4> &set = steps_[number].waiting;
  const size_t size = set.size();
  for (const unsigned step : waiting)
    if (auto *place = lower_bound(set, step); step != number && (place == set.end() || *place != step))
      set.insert(place, step);
  return set.size() != size;
}

/// Lanes have just set out for `targets`: all of them for the same one if there is only one.
void Schedule::goOn(ArrayRef<unsigned> waiting, ArrayRef<unsigned> targets) {
  SmallVector<unsigned> all(waiting.begin(), waiting.end());
  append_range(all, targets);
  const unsigned next = *std::min_element(all.begin(), all.end());
  addWaiting(next, all);
  steps_[next].mayBeEmpty |= targets.size() != 1 || targets[0] != next;
  for (const unsigned target : targets)
    steps_[target].mixes |= is_contained(waiting, target);
}

/// Returns whether a back edge brought news, so that another round is needed.
bool Schedule::propagate() {
  bool isNews = false;
  for (unsigned number = 0; number < steps_.size(); ++number) {
    const Step &step = steps_[number];
    if (step.needsGuard())
      goOn(step.waiting, {});
    SmallVector<unsigned> targets;
    for (const BasicBlock *successor : successors(step.block))
      targets.push_back(numberOf(successor));
    if (step.diverges) {
      goOn(step.waiting, targets);
      continue;
    }
    for (const unsigned target : targets) {
      if (target <= number)
        isNews |= addWaiting(target, step.waiting);
      else
        goOn(step.waiting, target);
    }
  }
  return isNews;
}

} // namespace krn::driver::cpu
