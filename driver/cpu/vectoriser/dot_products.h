// The dot products of builtins/primitives.h, on the processor's instructions.
#pragma once

#include "driver/cpu/machine.h"

namespace llvm {
class Module;
}

namespace krn::driver::cpu {

/// Replaces the calls of those primitives, and of the wide forms that the widener gives them, which have the number of
/// lanes after their names.
void lowerDotProducts(llvm::Module &module, const Machine &machine);

} // namespace krn::driver::cpu
