// The passes that change loops. Each is described at the top of its own file.
#pragma once

#include "ir/module.h"

namespace krn::passes {

void rotateLoops(ir::Function &function);
void hoistInvariants(ir::Function &function);

/// Sizes in instructions, after unrolling.
struct UnrollLimits {
  uint64_t full = 160;
  uint64_t partial = 0;
};
void unrollLoops(ir::Function &function, UnrollLimits limits);

} // namespace krn::passes
