// Runs the first trips of a loop in strips of a fixed length, which then need no test of the loop's own.
//
//                                       for (round = 0; round < 12; round++)
//     do body(i++); while (i < n);  =>    for (trip = 0; trip < 8; trip++) body(i++);
//                                       while (i < n) body(i++);
#pragma once

#include "ir/clone.h"
#include "passes/analysis/loops.h"

namespace krn::passes {

/// Whether the loop is innermost, and is left only by a branch at its latch.
bool canRunInStrips(const Loops &loops, const Loop &loop);

struct Strips {
  ir::Block *head, *tail; ///< These run before and after each strip.
  ir::Block *after;       ///< Runs after the last.
  ir::Instruction *round, *trip;
  ir::CloneMap copies; ///< From the loop to the body of the strips.
};

/// The loop must make at least `rounds * length` trips, and `trips` is their exact number if that is known. It keeps
/// its instructions even where nothing is left for it to do. `promoteVariables` must follow, with `variables`.
Strips runInStrips(const Loop &loop, uint64_t rounds, uint64_t length, std::optional<uint64_t> trips,
                   std::vector<ir::Instruction *> &variables);

} // namespace krn::passes
