// Runs passes from the table in pipeline.cpp.
#pragma once

#include "passes/analysis/ranges.h"
#include "passes/loops/passes.h"
#include "passes/lowering/passes.h"
#include "passes/pipeline.h"
#include "passes/scalar/passes.h"

namespace krn::passes {

/// What passes may know beyond the module.
struct Context {
  const PipelineOptions &options;
  Diagnostics &diagnostics;
  InlinePolicy inlining = InlinePolicy::Profitable;
  UnrollLimits unrolling;
  IdRanges ids;
};

/// The step that merges and reorders work-items. It needs a launch, so it is not in the table, but it can be disabled.
inline constexpr const char *LayoutStep = "lay-out";

/// Runs one step, with timing and verification.
void runStep(ir::Module &module, llvm::StringRef name, const PipelineOptions &options, llvm::function_ref<void()> step);

/// `names` are separated by spaces.
void runSequence(ir::Module &module, llvm::StringRef names, const Context &context);

} // namespace krn::passes
