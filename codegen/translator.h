// The SPIRV-LLVM-Translator, and all that differs between its versions. Version 15 needs typed pointers, and spells
// SPIR-V's opaque types as pointers to named structs; 19 has opaque pointers and target extension types.
#pragma once

#include "codegen/codegen.h"

namespace llvm {
class LLVMContext;
class Module;
class Type;
} // namespace llvm

namespace krn::codegen {

void configureContext(llvm::LLVMContext &context);

/// The type `spirv.NAME`, such as Image or Sampler, with the operands of the instruction that declares it.
llvm::Type *opaqueType(llvm::LLVMContext &context, llvm::StringRef name, llvm::ArrayRef<unsigned> operands,
                       ir::Space space);

/// Changes `module`. The translator ends the process on what it does not support, so that must never get here.
Words translate(llvm::Module &module, unsigned minorVersion, bool allowContraction);

} // namespace krn::codegen
