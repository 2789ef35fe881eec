// The short vectors of the source, in a kernel whose work-items run one at a time.
#pragma once

namespace llvm {
class Function;
}

namespace krn::driver::cpu {

/// Makes one operation of a sum over the integers of a long vector, or of `any` or `all`. Leaves dead code.
void foldReductions(llvm::Function &kernel);

/// Does that, and rewrites the swizzles and the divisions that LLVM compiles badly.
void keepVectorsWhole(llvm::Function &kernel);

} // namespace krn::driver::cpu
