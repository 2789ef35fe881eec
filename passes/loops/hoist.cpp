// Loop-invariant code motion. Pure instructions and loads move to the preheader, and a memory location that a loop
// reads and writes at one fixed address is kept in a register while it runs:
//
//     do *p += f(); while (test);      =>      t = *p; do t += f(); while (test); *p = t;
//
// No load, division or store is made on a path that had none: a load could fault, and a store could race.
#include "ir/builder.h"
#include "passes/analysis/aliases.h"
#include "passes/loops/passes.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr size_t MaxWrites = 64, MaxAccesses = 512, MaxExits = 16, MaxLookBack = 256;

class Hoister {
public:
  Hoister(const Loops &loops, const Loop &loop, Aliases &aliases)
      : loops_(loops), loop_(loop), aliases_(aliases), exiting_(loops.exitingBlocks(loop)) {
    for (Block *block : loop.blocks)
      for (Instruction &instruction : *block) {
        hasCall_ |= instruction.is(Op::Call);
        if (auto write = writes_.size() <= MaxWrites ? aliases.written(instruction) : std::nullopt)
          writes_.push_back(*write);
      }
  }

  void hoist() {
    for (Block *block : loop_.blocks)
      if (loops_.of(block) == &loop_)
        for (Instruction &instruction : llvm::make_early_inc_range(*block))
          if (canHoist(instruction))
            instruction.moveBefore(loop_.preheader->terminator());
  }

  /// The groups of loads and stores that can each become one variable, with a store first in each.
  std::vector<std::vector<Instruction *>> findLocations() {
    if (writes_.empty() || writes_.size() > MaxWrites || exiting_.size() > MaxExits)
      return {};
    std::vector<Instruction *> accesses;
    for (Block *block : loop_.blocks)
      for (Instruction &instruction : *block)
        if (instruction.has(Reads | Writes))
          accesses.push_back(&instruction);
    std::vector<std::vector<Instruction *>> locations;
    for (Instruction *store : accesses) {
      if (accesses.size() > MaxAccesses || !store->is(Op::Store) || !loops_.isInvariant(loop_, store->operand(0)) ||
          llvm::any_of(locations, [&](auto &group) { return llvm::is_contained(group, store); }))
        continue;
      if (auto group = groupOf(*store, accesses); !group.empty())
        locations.push_back(std::move(group));
    }
    return locations;
  }

  /// Whether the work-item is sure to write the location, before the loop or in it.
  bool surelyWrites(llvm::ArrayRef<Instruction *> group) {
    return isStoredBefore(*group.front()) ||
           llvm::any_of(group, [&](Instruction *access) { return access->is(Op::Store) && surelyRuns(*access); });
  }

private:
  /// A call may end the work-item.
  bool surelyRuns(const Instruction &instruction) const {
    auto comesAfter = [&](Block *block) { return loops_.dominators().dominates(instruction.block(), block); };
    return !hasCall_ && exiting_.size() <= MaxExits && comesAfter(loop_.latch) && llvm::all_of(exiting_, comesAfter);
  }

  bool canHoist(Instruction &instruction) {
    if (!llvm::all_of(instruction.operands(), [&](Value *operand) { return loops_.isInvariant(loop_, operand); }))
      return false;
    if (instruction.has(Division)) {
      auto *divisor = dyn_cast<Constant>(instruction.operand(1));
      return (divisor && divisor->isSplat() && divisor->signedValue() > 0) || surelyRuns(instruction);
    }
    if (!instruction.is(Op::Load) || instruction.isVolatile)
      return instruction.info().isPure();
    Footprint read = *aliases_.read(instruction);
    return writes_.size() <= MaxWrites && surelyRuns(instruction) &&
           llvm::none_of(writes_, [&](const Footprint &write) { return aliases_.mayOverlap(write, read); });
  }

  static bool isSameLocation(const Instruction &a, const Instruction &b) {
    return isPlainAccess(a) && isPlainAccess(b) && a.operand(0) == b.operand(0) && accessedType(a) == accessedType(b);
  }

  std::vector<Instruction *> groupOf(Instruction &store, llvm::ArrayRef<Instruction *> accesses) {
    Footprint location = *aliases_.written(store);
    std::vector<Instruction *> group{&store};
    for (Instruction *access : accesses) {
      if (isSameLocation(*access, store)) {
        if (access != &store)
          group.push_back(access);
        continue;
      }
      for (const auto &touched : {aliases_.read(*access), aliases_.written(*access)})
        if (touched && aliases_.mayOverlap(*touched, location))
          return {};
    }
    if (!isStoredBefore(store) && llvm::none_of(group, [&](Instruction *access) { return surelyRuns(*access); }))
      return {};
    return group;
  }

  /// Whether straight code before the loop stores to the same place, with no barrier or the like after that.
  bool isStoredBefore(const Instruction &store) const {
    size_t steps = 0;
    for (Block *block = loop_.preheader; block; block = block->singlePredecessor())
      for (Instruction *earlier = block->terminator(); earlier; earlier = earlier->previous()) {
        if (earlier->is(Op::Store) && isSameLocation(*earlier, store))
          return true;
        if (++steps > MaxLookBack || (earlier->has(Reads | Writes) && !isPlainAccess(*earlier)))
          return false;
      }
    return false;
  }

  const Loops &loops_;
  const Loop &loop_;
  Aliases &aliases_;
  llvm::SmallVector<Block *> exiting_;
  llvm::SmallVector<Footprint> writes_; // cut short one past MaxWrites
  bool hasCall_ = false;
};

struct Promotion {
  std::vector<Instruction *> accesses;
  bool isSurelyWritten;
};

/// Puts a new block on each edge that leaves the loop, and returns their jumps.
llvm::SmallVector<Instruction *> splitExits(const Loops &loops, const Loop &loop) {
  llvm::SmallVector<Instruction *> jumps;
  for (Block *block : loops.exitingBlocks(loop))
    for (Block *target : llvm::to_vector(block->successors()))
      if (!loops.contains(loop, target) && llvm::is_contained(block->successors(), target))
        jumps.push_back(splitPredecessors(target, block)->terminator());
  return jumps;
}

void keepInRegister(const Loop &loop, const Promotion &promotion, llvm::ArrayRef<Instruction *> exits,
                    std::vector<Instruction *> &variables) {
  const Instruction &store = *promotion.accesses.front();
  Value *pointer = store.operand(0);
  Type type = accessedType(store);
  unsigned align = store.align;
  for (Instruction *access : promotion.accesses)
    align = std::min(align, access->align);

  Builder builder(loop.preheader->terminator());
  builder.location = store.location;
  Instruction *variable = variables.emplace_back(builder.allocate(type, type.size(), 1));
  Instruction *isDirty = variables.emplace_back(builder.allocate(Bool, 1, 1));
  builder.store(variable, builder.load(type, pointer, align), 1);
  builder.store(isDirty, builder.constant(Bool, 0), 1);
  for (Instruction *access : promotion.accesses) {
    access->setOperand(0, variable);
    if (access->is(Op::Store))
      Builder(access).store(isDirty, builder.constant(Bool, 1), 1);
  }
  for (Instruction *exit : exits) {
    builder.moveBefore(exit);
    if (!promotion.isSurelyWritten) {
      Block *test = exit->block(), *rest = test->splitBefore(exit), *flush = test->function().addBlock(test);
      builder.moveToEnd(test);
      builder.branch(builder.load(Bool, isDirty, 1), flush, rest);
      builder.moveBefore(Builder(flush).jump(rest));
    }
    builder.store(pointer, builder.load(type, variable, 1), align);
  }
}

/// Returns whether a location moved into a register. The loops around such a loop wait for the next round.
bool runRound(Function &function) {
  Loops loops = canonicalLoops(function);
  Aliases aliases;
  std::vector<std::pair<const Loop *, std::vector<Promotion>>> promotions;
  llvm::DenseMap<const Loop *, bool> mustWait;
  for (const Loop &loop : loops.all()) {
    Hoister hoister(loops, loop, aliases);
    hoister.hoist();
    std::vector<Promotion> found;
    if (!mustWait.lookup(&loop))
      for (auto &group : hoister.findLocations())
        found.push_back({group, hoister.surelyWrites(group)});
    if (mustWait.lookup(&loop) || !found.empty())
      mustWait[loop.parent] = true;
    if (!found.empty())
      promotions.emplace_back(&loop, std::move(found));
  }
  std::vector<Instruction *> variables;
  for (const auto &[loop, found] : promotions) {
    llvm::SmallVector<Instruction *> exits = splitExits(loops, *loop);
    for (const Promotion &promotion : found)
      keepInRegister(*loop, promotion, exits, variables);
  }
  promoteVariables(function, variables);
  return !variables.empty();
}

} // namespace

void hoistInvariants(Function &function) {
  constexpr unsigned MaxRounds = 4;
  for (unsigned round = 0; round < MaxRounds && runRound(function); ++round)
    cleanUp(function);
}

} // namespace krn::passes
