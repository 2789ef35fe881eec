// The function that the host calls.
#pragma once

#include "driver/cpu/compile/barriers.h"
#include "driver/cpu/plan.h"

namespace krn::driver::cpu {

/// Replaces the kernel by an Entry (abi.h), which loops over a tile's groups and each group's vectors, and answers the
/// kernel's queries from those loops. Their counters are left in stack variables.
llvm::Function &buildEntry(llvm::Function &kernel, const Sweeps &sweeps, const KernelInfo &info,
                           const VectorPlan &plan);

} // namespace krn::driver::cpu
