// Survives LLVM's fatal errors, which would otherwise end the host's process.
#pragma once

#include "driver/error.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <memory>

namespace krn::driver {

struct LlvmFailure : Error {
  explicit LlvmFailure(const std::string &reason) : Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, reason) {}
};

/// A module with its context.
struct Workspace {
  std::unique_ptr<llvm::LLVMContext> context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module;

  /// Runs a code generator on the module, and turns a fatal error into an LlvmFailure. LLVM's frames are left without
  /// their destructors, so the module and the context are then abandoned, not freed.
  std::string generate(llvm::function_ref<std::string()> generator);
};

} // namespace krn::driver
