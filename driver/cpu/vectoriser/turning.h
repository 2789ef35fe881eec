// A kernel whose dimension 0 walks down columns runs faster turned: with dimension 1 in the lanes. Whether a launch
// has enough work-items along that dimension is not known here, so such a kernel is compiled both ways.
#pragma once

#include "driver/cpu/machine.h"

#include <llvm/IR/Function.h>

namespace krn::driver::cpu {

/// Exchanges dimensions 0 and 1 in every query of a kernel that ignores its groups. Its launches must be turned too.
void turn(llvm::Function &kernel);

/// For a normalised kernel, of which a work-item is estimated to take `cycles` as it stands.
bool isWorthTurning(llvm::Function &kernel, double cycles, const Machine &machine);

} // namespace krn::driver::cpu
