// Whether a kernel runs faster on a CPU with its tiles in local memory, or without them.
#pragma once

#include "passes/launch/grid/layout.h"

namespace krn::passes {

/// `forwarded` is a copy of the launch's kernel without its barriers (forwarding/forward.h).
bool gainsFromBypass(const LaunchContext &launch, const ir::Function &forwarded);

} // namespace krn::passes
