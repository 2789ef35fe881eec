// Keeps from LLVM's code generator the operations on halves that it cannot compile.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace krn::driver::cpu {

/// Compares halves, and takes their minima and maxima, as floats. LLVM 15 otherwise aborts on vectors of them unless
/// the x86 has AVX512-FP16 (test/driver/builtins/halves.cl). InstCombine would undo it.
void widenHalves(llvm::Function &function);

} // namespace krn::driver::cpu
