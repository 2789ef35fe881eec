// Cache blocking for the CPU: which loops can run in bands, in what groups, and the cut itself.
#pragma once

#include "passes/launch/grid/model.h"

namespace krn::passes {

/// Whether the loop has the shape for bands of so many trips, and an access that reaches a new cache line on each.
bool canRunInBands(const Loops &loops, const Loop &loop, unsigned trips);

/// The launched work-items that would share each band. Nothing if no loop can run in bands, or the grid is too small.
std::optional<ir::Size3> groupForBands(const KernelModel &model, unsigned lanes, const ir::Size3 &factors,
                                       unsigned trips);

void cutLoopsIntoBands(ir::Function &kernel, unsigned trips);

} // namespace krn::passes
