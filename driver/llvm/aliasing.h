// What both back ends know about memory, and LLVM does not.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace krn::driver {

/// Says that local memory and global memory never overlap. Inlining `function` afterwards would blur it.
void separateAddressSpaces(llvm::Function &function);

} // namespace krn::driver
