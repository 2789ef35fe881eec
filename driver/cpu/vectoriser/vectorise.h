// Running work-items in the lanes of a vector.
#pragma once

#include "driver/cpu/plan.h"
#include "driver/cpu/prepare/toolchain.h"

namespace krn::driver::cpu {

/// Turns a prepared kernel into the code of one vector, and completes the plan. Where that cannot be done or would
/// not pay, the width stays 1, and a remark says why.
void vectorise(llvm::Function &kernel, VectorPlan &plan, const Machine &machine, Toolchain &toolchain);

} // namespace krn::driver::cpu
