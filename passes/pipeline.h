// The passes, in the order in which they run.
#pragma once

#include "ir/module.h"

#include <functional>

namespace krn::passes {

struct PipelineOptions {
  bool optimise = true;
  bool check = false;      ///< Adds run-time checks of memory accesses, divisions and barriers.
  bool verifyEach = false; ///< Verifies the module after every pass.
  /// Leaves out the steps of `finalise` that only other drivers need.
  bool isForOwnDriver = false;
  std::vector<std::string> disabled;
  /// Called after each pass, with its time; for --time-passes and for dumps.
  std::function<void(llvm::StringRef pass, double milliseconds, const ir::Module &)> afterPass;
};

/// Optimises a linked module. The result can still be specialised to a launch.
void optimise(ir::Module &module, const PipelineOptions &options, Diagnostics &diagnostics);

/// The last step before code generation, at every level: lowers `fail` (see ir/fault.h) and drops what no kernel uses.
/// With `options.check`, every kernel gets a fault record. After it the host puts a uint64_t for each other parameter:
/// the bytes that a pointer can reach, which is 0 for null and ~0 when unknown.
void finalise(ir::Module &module, const PipelineOptions &options, Diagnostics &diagnostics);

/// Runs the named passes, in order. An unknown name is an error.
void run(ir::Module &module, llvm::ArrayRef<std::string> names, const PipelineOptions &options,
         Diagnostics &diagnostics);

/// A line for each pass, with its name and its purpose.
std::string describePasses();

} // namespace krn::passes
