// IR to LLVM IR, in a closed set of constructs that the translator turns into valid SPIR-V. No LLVM optimisation runs
// on the result, and the builder folds nothing: either would step outside that set.
#pragma once

#include "codegen/codegen.h"
#include "codegen/types.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>

namespace krn::codegen {

using LlvmBuilder = llvm::IRBuilder<llvm::NoFolder>;

/// What the emitters of one module share.
struct Emission {
  const ir::Module &source;
  const Options &options;
  llvm::Module &module;
  Types types;
  llvm::DenseMap<const ir::Global *, llvm::GlobalVariable *> globals{};
  llvm::DenseMap<const ir::Function *, llvm::Function *> functions{};
  bool usesHalfValues = false;
};

/// The source must be within the limits of limits.h.
std::unique_ptr<llvm::Module> emitModule(const ir::Module &source, const Options &options, llvm::LLVMContext &context);

void emitGlobals(Emission &emission);
void emitBody(Emission &emission, const ir::Function &function);

/// Emits an instruction that LLVM lacks, as a call of a `__spirv_` function.
llvm::Value *emitSpirvCall(Emission &emission, LlvmBuilder &builder, const ir::Instruction &instruction,
                           llvm::ArrayRef<llvm::Value *> operands);

/// Declares the function if need be, and calls it.
llvm::Value *callExternal(LlvmBuilder &builder, llvm::StringRef name, llvm::Type *result,
                          llvm::ArrayRef<llvm::Value *> arguments);

} // namespace krn::codegen
