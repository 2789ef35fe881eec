// The vectoriser's heuristics. They change how fast a kernel runs, never what it computes.
#pragma once

#include "driver/cpu/machine.h"
#include "driver/cpu/plan.h"
#include "driver/cpu/vectoriser/shapes.h"

namespace krn::driver::cpu {

bool shouldFlattenGroups(llvm::Function &kernel, const VectorPlan &plan, const Machine &machine);

/// Sets the plan's width, whether it has partial vectors, and its tile width.
void chooseWidthAndTiles(llvm::Function &kernel, const Shapes &shapes, const Machine &machine, VectorPlan &plan);

} // namespace krn::driver::cpu
