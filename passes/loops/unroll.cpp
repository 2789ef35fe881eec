// Unrolls innermost loops whose trip count is a constant: fully if the result is small or the source asks for it, and
// otherwise by a factor, with the odd iterations in front. Each round exposes the loops around those it removed.
//
// The loops must be rotated. A loop with an unknown trip count is left to the driver, with its hint.
#include "passes/analysis/aliases.h"
#include "passes/analysis/cost.h"
#include "passes/analysis/induction.h"
#include "passes/loops/passes.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr unsigned MaxRounds = 4;
constexpr uint64_t MaxRequestedSize = 8192, MaxFactor = 8;
/// Unrolling is worth more when it makes the indices of a private array constant, as the array then moves to registers.
constexpr uint64_t PrivateArrayBonus = 4;

struct Decision {
  const Loop *loop;
  uint64_t trips, factor;
};

/// What is computed from counters alone, and so becomes a constant in each copy of a loop that is gone.
llvm::DenseSet<const Value *> countedValues(const Loop &loop) {
  llvm::DenseSet<const Value *> counted;
  for (Instruction *phi : loop.header->phis())
    if (const auto counter = inductionOf(loop, *phi); counter && isa<Constant>(counter->start))
      counted.insert(phi);
  for (Block *block : loop.blocks)
    for (const Instruction &step : *block)
      if (step.info().isPure() && !step.info().isBuiltin() && !step.has(WorkItem) &&
          llvm::all_of(step.operands(),
                       [&](const Value *operand) { return isa<Constant>(operand) || counted.contains(operand); }))
        counted.insert(&step);
  return counted;
}

/// Without what folds away, which the counter, its test and the branch always do. The narrow elements of a vector share
/// words.
uint64_t iterationSize(const Loop &loop, const llvm::DenseSet<const Value *> &folded) {
  uint64_t size = 0;
  for (Block *block : loop.blocks)
    for (const Instruction &step : *block) {
      const Type type = step.type();
      const unsigned bytes = type.isVector() && type.isNumber() ? std::min(type.scalar().size(), 4U) : 4;
      size += folded.contains(&step) ? 0 : costOf(step) * bytes / 4;
    }
  const uint64_t control = folded.empty() ? 3 : 1;
  return std::max(size, control + 1) - control;
}

/// The first private array that the loop reaches at a varying index, or null.
Instruction *indexedPrivateArray(const Loop &loop, Aliases &aliases) {
  for (Block *block : loop.blocks)
    for (Instruction &step : *block)
      if (Value *object = step.is(Op::PtrAdd) && !isa<Constant>(step.operand(1)) ? aliases.objectOf(&step) : nullptr;
          object && match(object, Op::Alloca))
        return cast<Instruction>(object);
  return nullptr;
}

uint64_t chooseFactor(const Loop &loop, uint64_t trips, UnrollLimits limits, Aliases &aliases) {
  const uint64_t size = iterationSize(loop, {}), hint = loop.header->unrollHint;
  auto fitsIn = [&](uint64_t limit) {
    return trips <= MaxRequestedSize / size && trips <= limit / iterationSize(loop, countedValues(loop));
  };
  if (!loop.isInnermost) {
    const Instruction *array = indexedPrivateArray(loop, aliases);
    return array && isSmallArray(*array) && hint == 0 && fitsIn(limits.full) ? trips : 0;
  }
  if (hint != 0) {
    uint64_t factor = std::min(hint, trips);
    return factor * size <= MaxRequestedSize ? factor : 0;
  }
  if (trips == 1 || fitsIn(limits.full * (indexedPrivateArray(loop, aliases) ? PrivateArrayBonus : 1)))
    return trips;
  uint64_t factor = MaxFactor;
  while (factor > 1 && (factor * size > limits.partial || 2 * factor > trips))
    factor /= 2;
  return loop.blocks.size() == 1 ? factor : 0;
}

/// A straight run of copies of a loop's blocks.
struct Chain {
  Block *first = nullptr, *last = nullptr; ///< The first copy's header, and the last copy's latch.
  llvm::SmallVector<Value *> carried;      ///< For each of the header's phis, its value after the last copy.
};

/// The last latch is left testing, with its back edge to the loop's own header.
Chain copyIterations(const Loop &loop, llvm::ArrayRef<Value *> entering, uint64_t count) {
  llvm::SmallVector<Instruction *> phis = loop.header->phis();
  Chain chain{.carried = llvm::to_vector(entering)};
  for (uint64_t copy = 0; copy < count; ++copy) {
    CloneMap map;
    for (auto [phi, value] : llvm::zip(phis, chain.carried))
      map.values[phi] = value;
    cloneRegion(loop.blocks, map);
    Block *header = map(loop.header);
    header->unrollHint = 0;
    if (chain.last) {
      retarget(chain.last, loop.header, header);
      jumpInstead(chain.last, header);
    } else {
      chain.first = header;
    }
    chain.last = map(loop.latch);
    retarget(chain.last, header, loop.header);
    for (auto [phi, value] : llvm::zip(phis, chain.carried))
      value = map(phi->incomingFor(loop.latch));
  }
  return chain;
}

/// Puts `count` copies of the loop's blocks on the edge from `from` to the header, and returns the last latch.
Block *insertIterations(const Loop &loop, Block *from, uint64_t count) {
  llvm::SmallVector<Instruction *> phis = loop.header->phis();
  llvm::SmallVector<Value *> entering;
  for (Instruction *phi : phis)
    entering.push_back(phi->incomingFor(from));
  Chain chain = copyIterations(loop, entering, count);
  retarget(from, loop.header, chain.first);
  jumpInstead(from, chain.first);
  for (auto [phi, value] : llvm::zip(phis, chain.carried)) {
    phi->removeIncoming(from);
    phi->addIncoming(chain.last, value);
  }
  return chain.last;
}

void unroll(const Decision &decision) {
  const Loop &loop = *decision.loop;
  bool isFull = decision.factor == decision.trips;
  if (uint64_t inFront = isFull ? decision.trips - 1 : decision.trips % decision.factor)
    jumpInstead(insertIterations(loop, loop.preheader, inFront), loop.header);
  if (isFull) {
    Instruction *branch = loop.latch->terminator();
    jumpInstead(loop.latch, branch->target(branch->target(0) == loop.header));
  } else {
    insertIterations(loop, loop.latch, decision.factor - 1);
  }
  loop.header->unrollHint = isFull ? 0 : 1;
}

} // namespace

void unrollLoops(Function &function, UnrollLimits limits) {
  for (unsigned round = 0; round < MaxRounds; ++round) {
    Loops loops = canonicalLoops(function);
    Aliases aliases;
    std::vector<Decision> decisions;
    llvm::DenseSet<const Loop *> changing; // or with a loop in them that does
    for (const Loop &loop : loops.all()) {
      const bool isReady = loop.isInnermost || (limits.unrollsNests && !changing.contains(&loop));
      const std::optional<uint64_t> trips = isReady ? tripCount(loops, loop) : std::nullopt;
      if (const uint64_t factor = trips ? chooseFactor(loop, *trips, limits, aliases) : 0;
          factor > 1 || factor == trips) {
        decisions.push_back({&loop, *trips, factor});
        changing.insert(&loop);
      }
      if (changing.contains(&loop))
        changing.insert(loop.parent);
    }
    if (decisions.empty())
      return;
    std::vector<Instruction *> variables;
    for (const Decision &decision : decisions) {
      demoteLiveOuts(decision.loop->blocks, variables);
      unroll(decision);
    }
    promoteVariables(function, variables);
    cleanUp(function);
    numberValues(function);
  }
}

} // namespace krn::passes
