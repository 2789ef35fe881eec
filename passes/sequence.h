// Runs passes from the table in pipeline.cpp.
#pragma once

#include "passes/passes.h"
#include "passes/pipeline.h"

namespace krn::passes {

/// What passes may know beyond the module.
struct Context {
  const PipelineOptions &options;
  Diagnostics &diagnostics;
  InlinePolicy inlining = InlinePolicy::Profitable;
  UnrollLimits unrolling;
};

/// Runs a step that is not in the table, with the same timing and verification. It cannot be disabled.
void runStep(ir::Module &module, llvm::StringRef name, const PipelineOptions &options, llvm::function_ref<void()> step);

/// `names` are separated by spaces.
void runSequence(ir::Module &module, llvm::StringRef names, const Context &context);

} // namespace krn::passes
