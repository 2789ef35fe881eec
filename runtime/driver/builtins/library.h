// The code in library/, which is embedded in the driver as bitcode.
#pragma once

#include "driver/builtins/builtins.h"

namespace llvm {
class Module;
} // namespace llvm

namespace krn::driver::builtins {

/// Defines the library functions that `module` declares. Reads no other function, and nothing if there are none.
void linkLibrary(llvm::Module &module, Target target);

} // namespace krn::driver::builtins
