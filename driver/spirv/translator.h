// The SPIRV-LLVM-Translator.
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
/// Images, samplers and events come out as pointers.
std::unique_ptr<llvm::Module> translate(std::span<const uint32_t> words, llvm::LLVMContext &context);

} // namespace krn::driver::spirv
