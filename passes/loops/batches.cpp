// Keeps many loads in flight. A GPU's work-item stops at the first use of a value that has not arrived, so a loop that
// loads and then adds waits for memory on every trip. Here the trips that every work-item is sure to make run in
// batches, which the unroller then lays out straight, with nothing between their loads that could hold them back.
#include "passes/analysis/aliases.h"
#include "passes/analysis/induction.h"
#include "passes/loops/passes.h"
#include "passes/loops/strips.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;

uint64_t tripsToBatch(const Loops &loops, const Loop &loop, const Ranges &ranges) {
  auto walksMemory = [&](Instruction &load) {
    return load.is(Op::Load) && !load.isVolatile && load.operand(0)->type().space() == Space::Global &&
           strideIn(loop, load.operand(0)) != 0;
  };
  if (!canRunInStrips(loops, loop) || loop.header->unrollHint != 0 || llvm::none_of(*loop.header, walksMemory))
    return 0;
  return std::min<uint64_t>(leastTrips(loops, loop, ranges), INT32_MAX);
}

std::vector<Location> batchLoads(Function &function, const IdRanges &ids, unsigned trips) {
  const Loops loops = canonicalLoops(function);
  const Ranges ranges(function, loops, ids);
  std::vector<std::tuple<const Loop *, uint64_t, std::optional<uint64_t>>> chosen;
  for (const Loop &loop : loops.all())
    if (const uint64_t rounds = tripsToBatch(loops, loop, ranges) / trips)
      chosen.emplace_back(&loop, rounds, tripCount(loops, loop));
  std::vector<Instruction *> variables;
  std::vector<Location> places;
  for (auto [loop, rounds, exactly] : chosen) {
    places.push_back(loop->latch->terminator()->location);
    const Strips strips = runInStrips(*loop, rounds, trips, exactly, variables);
    strips.copies(loop->header)->unrollHint = Block::UnrollFully;
    strips.head->unrollHint = 1;
  }
  promoteVariables(function, variables);
  return places;
}

} // namespace krn::passes
