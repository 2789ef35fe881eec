// Forwards the stores that fill local memory to the loads that read it, so that neither needs the other.
#pragma once

#include "passes/launch/grid/layout.h"

namespace krn::passes {

/// A copy of the kernel in which that has removed every barrier, or null. It stays in the module until that is pruned.
ir::Function *copyWithoutBarriers(const LaunchContext &launch);

} // namespace krn::passes
