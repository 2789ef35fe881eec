// Loop counters and trip counts. Both need a loop with a preheader and one latch.
#pragma once

#include "passes/analysis/ranges.h"

namespace krn::passes {

/// A phi in the header that grows by a constant in each iteration.
struct Induction {
  ir::Value *start;
  ir::Instruction *next;
  int64_t step;
};

std::optional<Induction> inductionOf(const Loop &loop, const ir::Instruction &phi);

/// How often the header runs, when the latch's test decides that by constants. Other exits may end the loop sooner.
std::optional<uint64_t> tripCount(const Loops &loops, const Loop &loop);
/// How often at least, where the test depends on values that only have ranges.
uint64_t leastTrips(const Loops &loops, const Loop &loop, const Ranges &ranges);
/// How often, for estimates, where a counter that starts at an unknown value is taken to start at 0.
std::optional<uint64_t> likelyTrips(const Loops &loops, const Loop &loop);

/// The same as `inductionOf` for a pointer: the bytes by which it moves.
std::optional<int64_t> pointerStepOf(const Loop &loop, ir::Instruction &phi);

/// The bytes by which an address moves in one trip, as far as the loop's counters show. Only for estimates.
double strideIn(const Loop &loop, ir::Value *pointer);

} // namespace krn::passes
