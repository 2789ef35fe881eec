// Where LLVM 15 and LLVM 19 differ for the PTX back end.
#pragma once

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Function.h>

#include <string>

namespace krn::driver::cuda {

#if LLVM_VERSION_MAJOR < 16
inline void moveBody(llvm::Function &from, llvm::Function &to) {
  to.getBasicBlockList().splice(to.end(), from.getBasicBlockList());
}
inline constexpr const char *CombinePasses = "instcombine";
#else
inline void moveBody(llvm::Function &from, llvm::Function &to) { to.splice(to.end(), &from); }
inline constexpr const char *CombinePasses = "instcombine<no-verify-fixpoint>,infer-alignment";
#endif

} // namespace krn::driver::cuda
