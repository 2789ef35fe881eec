// The code in library/, which is embedded in the driver as bitcode.
#pragma once

#include "driver/builtins/builtins.h"

#include <string_view>

namespace llvm {
class Module;
} // namespace llvm

namespace krn::driver::builtins {

/// Defined by the build: see library.cmake.
extern const std::string_view CpuBitcode, CudaBitcode;

/// Defines the library functions that `module` declares. Reads no other function, and nothing if there are none.
void linkLibrary(llvm::Module &module, Target target);

} // namespace krn::driver::builtins
