// The vectoriser's choices. They change how fast a kernel runs, never what it computes.
#pragma once

#include "driver/cpu/machine.h"
#include "driver/cpu/plan.h"
#include "driver/cpu/vectoriser/estimate.h"

namespace krn::driver::cpu {

bool shouldFlattenGroups(llvm::Function &kernel, const VectorPlan &plan, const Machine &machine);

struct Choice {
  unsigned width = 1;
  Estimator::Estimate estimate;
  std::string account; ///< What each width was estimated to cost.
};

/// Estimates each width that suits the plan's groups, and takes the best. `scalarCycles` is the estimate for running
/// one work-item at a time, if that is a candidate.
Choice chooseWidth(llvm::Function &kernel, const Estimator &estimator, std::optional<double> scalarCycles,
                   const Machine &machine, const VectorPlan &plan);

/// Sets the plan's width, whether it has partial vectors, and its tile width.
void layOutVectors(llvm::Function &kernel, const Shapes &shapes, unsigned width, VectorPlan &plan);

} // namespace krn::driver::cpu
