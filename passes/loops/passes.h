// The passes that change loops. Each is described at the top of its own file.
#pragma once

#include "ir/module.h"
#include "passes/analysis/ranges.h"

namespace krn::passes {

void rotateLoops(ir::Function &function);
void hoistInvariants(ir::Function &function);

/// Sizes in instructions, after unrolling.
struct UnrollLimits {
  uint64_t full = 160;
  uint64_t partial = 0;
  /// Whether a loop that has loops in it is unrolled too, if it indexes a small private array.
  bool unrollsNests = false;
};
void unrollLoops(ir::Function &function, UnrollLimits limits);

/// The trips of a loop that could run in batches; 0 if it does not suit.
uint64_t tripsToBatch(const Loops &loops, const Loop &loop, const Ranges &ranges);
/// Returns the places of the loops that it changed.
std::vector<ir::Location> batchLoads(ir::Function &function, const IdRanges &ids, unsigned trips);

} // namespace krn::passes
