// Lets a module with 32-bit addresses run with 64-bit pointers.
#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace krn::driver::spirv {

/// Refuses the module if it turns pointers into integers other than to compare them, or integers into pointers.
void widenPointers(llvm::Module &module);

} // namespace krn::driver::spirv
