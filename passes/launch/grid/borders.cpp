// Finds the ids at which a kernel's tests change their outcome: its guard at the end of the data, and the borders that
// a stencil treats apart. These are only guesses. Whatever is done on the strength of one, range analysis proves.
#include "passes/analysis/linear.h"
#include "passes/launch/grid/layout.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr unsigned MaxGuardsTried = 4;
constexpr int64_t MaxBorderShare = 16; ///< A border is at most one part in so many.

/// Ids below `low` give a test one outcome, and ids above `high` one too.
struct Threshold {
  Range ids;
  const Instruction *test;
  bool lowIsApart, highIsApart; ///< Whether those two ids may differ from the ids beyond them.
};

class ThresholdFinder {
public:
  ThresholdFinder(const LaunchContext &launch, unsigned dimension)
      : loops_(canonicalLoops(launch.kernel)), ranges_(launch.kernel, loops_, launch.ids()),
        ids_(queriesOf(launch.kernel, Op::GlobalId, dimension)) {}

  std::vector<Threshold> find() {
    for (Block *block : loops_.dominators().order())
      for (Instruction &test : *block) {
        Op op = test.op();
        if (auto modulus = modulusOf(test))
          for (int64_t multiple : {0, 1, 2})
            compare(test, test.operand(0), nullptr, multiple * *modulus);
        if (!info(op).has(Comparison | Clamp) || !test.operand(0)->type().isInt() || test.type().isVector())
          continue;
        for (Value *bound : test.operands().drop_front())
          compare(test, test.operand(0), bound);
        if (op == Op::ULt || op == Op::ULe)
          for (Value *side : test.operands())
            compare(test, side, nullptr);
      }
    return std::move(found_);
  }

private:
  void compare(const Instruction &test, Value *left, Value *right, int64_t plus = 0) {
    Linear gap(Linear::Mode::Typical);
    gap.constant = -plus;
    gap.add(left);
    if (right)
      gap.add(right, -1);
    int64_t slope = 0;
    for (Value *id : ids_)
      slope += gap.take(id);
    if (std::abs(slope) != 1)
      return;
    Range equal{-slope * gap.constant, -slope * gap.constant};
    for (auto [value, factor] : gap.terms) {
      Range range = ranges_.of(value);
      if (!range.isWithin(Range::of(I16)) || std::abs(factor) > INT16_MAX)
        return;
      equal.low += std::min(-slope * factor * range.low, -slope * factor * range.high);
      equal.high += std::max(-slope * factor * range.low, -slope * factor * range.high);
    }
    // Where the two sides are equal, a test goes with the ids on one side, and a clamp with both.
    const bool isEquality = test.is(Op::Eq) || test.is(Op::Ne);
    const bool goesWithHigher = (slope > 0) != (right && (test.is(Op::SLe) || test.is(Op::ULe)));
    const bool isTest = !test.has(Clamp);
    found_.push_back(
        {equal, &test, isTest && (isEquality || goesWithHigher), isTest && (isEquality || !goesWithHigher)});
  }

  Loops loops_;
  Ranges ranges_;
  llvm::SmallVector<Value *> ids_;
  std::vector<Threshold> found_;
};

bool hasNoEffect(Function &kernel, const IdRanges &ids) {
  Loops loops(kernel);
  Ranges ranges(kernel, loops, ids);
  llvm::SetVector<Block *> reached;
  reached.insert(kernel.entry());
  for (size_t index = 0; index < reached.size(); ++index) {
    Block *block = reached[index];
    if (llvm::any_of(*block, [](Instruction &instruction) { return instruction.info().has(Writes); }))
      return false;
    Instruction *branch = match(block->terminator(), Op::Branch);
    if (Range outcome = branch ? ranges.of(branch->operand(0)) : Range(); outcome.isSingle())
      reached.insert(branch->target(1 - outcome.low));
    else
      reached.insert(block->successors().begin(), block->successors().end());
  }
  return true;
}

} // namespace

void trimGrid(LaunchContext &launch) {
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    IdRanges ids = launch.ids();
    Range all = ids.global[dimension];
    unsigned tries = 0;
    for (const Threshold &guard : ThresholdFinder(launch, dimension).find()) {
      if (!guard.ids.isSingle() || !guard.ids.isWithin({all.low + 1, all.high}) || ++tries > MaxGuardsTried)
        continue;
      for (int64_t end : {guard.ids.low, guard.ids.low + 1}) {
        ids.global[dimension] = {end, all.high};
        if (end > all.high || !hasNoEffect(launch.kernel, ids))
          continue;
        launch.remark("dimension " + std::to_string(dimension) + " stops at " + std::to_string(end) +
                          ": later work-items would fail this test and do nothing",
                      guard.test->location);
        launch.grid.globalSize[dimension] = end - all.low;
        all.high = end - 1;
        break;
      }
    }
  }
}

static Range findInterior(const LaunchContext &launch, unsigned dimension) {
  Range all = launch.ids().global[dimension], interior = all;
  int64_t widest = (all.high - all.low + 1) / MaxBorderShare;
  for (const Threshold &border : ThresholdFinder(launch, dimension).find()) {
    if (border.ids.high < all.low + widest)
      interior.low = std::max(interior.low, border.ids.high + border.highIsApart);
    else if (border.ids.low > all.high - widest)
      interior.high = std::min(interior.high, border.ids.low - border.lowIsApart);
  }
  return interior;
}

IdRanges interiorOf(const LaunchContext &launch) {
  IdRanges ids = launch.ids();
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    ids.global[dimension] = findInterior(launch, dimension);
  return ids;
}

} // namespace krn::passes
