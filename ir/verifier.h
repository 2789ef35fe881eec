// The rules of well-formed IR.
#pragma once

#include "ir/module.h"

namespace krn::ir {

struct Violation {
  std::string message;
  const Function *function = nullptr;
  const Instruction *instruction = nullptr;
  const Global *global = nullptr;
};

/// The first broken rule, if any. Unreachable blocks are allowed, and dominance is not asked of them.
std::optional<Violation> verify(const Module &module);

/// Throws an InternalError that blames `culprit`, the stage that produced the module.
void verifyOrThrow(const Module &module, llvm::StringRef culprit);

} // namespace krn::ir
