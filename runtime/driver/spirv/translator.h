// The SPIRV-LLVM-Translator, and all that differs between its versions 15 and 19.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace krn::driver::spirv {

/// `words` must be of the subset that subset.h describes, and `context` fresh. Pointers may come out typed.
std::unique_ptr<llvm::Module> translate(std::span<const uint32_t> words, llvm::LLVMContext &context);

/// Makes a fresh context read any bitcode with opaque pointers.
void useOpaquePointers(llvm::LLVMContext &context);

} // namespace krn::driver::spirv
