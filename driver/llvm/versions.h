// All that differs between versions 15 and 19 of LLVM and the translator, for the driver.
#pragma once

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CodeGen.h>

#if LLVM_VERSION_MAJOR < 19
#include <llvm/Support/Host.h>
#else
#include <llvm/TargetParser/Host.h>
#endif

namespace krn::driver {

#if LLVM_VERSION_MAJOR < 19

using Effort = llvm::CodeGenOpt::Level;
inline constexpr auto ObjectFile = llvm::CGFT_ObjectFile, AssemblyFile = llvm::CGFT_AssemblyFile;
inline constexpr const char *CombinePasses = "instcombine", *LowerSwitchPass = "lowerswitch";

/// For a fresh context. Translator 15 aborts on printf, images and atomics unless pointers are typed.
inline void useTranslatorsPointers(llvm::LLVMContext &context) { context.setOpaquePointers(false); }
/// Makes a fresh context read any bitcode with opaque pointers.
inline void useOpaquePointers(llvm::LLVMContext &context) { context.setOpaquePointers(true); }

/// Whether images, samplers and events have types of their own, with names such as "spirv.Image", or are pointers.
inline constexpr bool HasHandleTypes = false;
inline llvm::StringRef handleName(llvm::Type *) { return {}; }

inline void moveBody(llvm::Function &from, llvm::Function &to) {
  to.getBasicBlockList().splice(to.end(), from.getBasicBlockList());
}

inline bool isOverloadedOnResult(llvm::Intrinsic::ID) { return true; }

inline llvm::StringMap<bool> hostCpuFeatures() {
  llvm::StringMap<bool> features;
  llvm::sys::getHostCPUFeatures(features);
  // LLVM 15 crashes on wide vectors of halves with these instructions (test/driver/builtins/work_groups.cl).
  if (features.count("avx512fp16"))
    features["avx512fp16"] = false;
  return features;
}

#else

using Effort = llvm::CodeGenOptLevel;
inline constexpr auto ObjectFile = llvm::CodeGenFileType::ObjectFile,
                      AssemblyFile = llvm::CodeGenFileType::AssemblyFile;
inline constexpr const char *CombinePasses = "instcombine<no-verify-fixpoint>,infer-alignment",
                            *LowerSwitchPass = "lower-switch";

inline void useTranslatorsPointers(llvm::LLVMContext &) {}
inline void useOpaquePointers(llvm::LLVMContext &) {}
inline constexpr bool HasHandleTypes = true;
inline llvm::StringRef handleName(llvm::Type *type) { return type->isTargetExtTy() ? type->getTargetExtName() : ""; }
inline void moveBody(llvm::Function &from, llvm::Function &to) { to.splice(to.end(), &from); }
inline bool isOverloadedOnResult(llvm::Intrinsic::ID id) {
  return llvm::isVectorIntrinsicWithOverloadTypeAtArg(id, -1);
}
inline llvm::StringMap<bool> hostCpuFeatures() { return llvm::sys::getHostCPUFeatures(); }

#endif

} // namespace krn::driver
