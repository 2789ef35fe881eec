// A limit on how long a work-item can run.
#pragma once

#include "ir/function.h"

namespace krn::passes {

/// The most instructions that one call can execute, with those of its callees. Infinite if some loop has no bound that
/// holds for all arguments.
double mostInstructionsOf(const ir::Function &kernel);

} // namespace krn::passes
