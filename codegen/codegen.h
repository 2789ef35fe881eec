// From IR, through LLVM IR and the translator, to validated SPIR-V.
#pragma once

#include "ir/module.h"
#include "support/spirv_words.h"

#include <functional>

namespace krn::codegen {

struct Options {
  unsigned minorVersion = 2; ///< The module is SPIR-V 1.N, for N from 0 to 4, unless it needs a later version.
  bool debugLines = false;
  bool validates = true; ///< Needless for a driver that validates what it is given.
  /// Called after each stage, with its time.
  std::function<void(llvm::StringRef stage, double milliseconds)> afterStage;
};

/// A valid module, or nothing after an error. The input has been through passes::finalise.
std::optional<Words> emitSpirv(const ir::Module &module, const Options &options, Diagnostics &diagnostics);

/// The LLVM IR that the translator would be given.
std::optional<std::string> emitLlvmText(const ir::Module &module, const Options &options, Diagnostics &diagnostics);

} // namespace krn::codegen
