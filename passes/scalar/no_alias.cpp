// Takes a kernel's `restrict` parameters at their word, and withdraws `noAlias` from a buffer that work-items may use
// to talk to each other: LLVM 15 merges loads of such a buffer across a barrier (test/passes/no_alias.kir).
#include "passes/analysis/summary.h"
#include "passes/scalar/passes.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;

void settleNoAlias(Function &function) {
  auto isPromised = [](const Parameter *parameter) { return parameter->noAlias || parameter->isRestrict; };
  if (!function.isKernel || llvm::none_of(function.parameters(), isPromised))
    return;
  KernelSummary summary = summarise(function);
  for (auto [parameter, usage] : llvm::zip(function.parameters(), summary.parameters))
    parameter->noAlias = isPromised(parameter) && !(summary.synchronises && usage.isWritten);
}

} // namespace krn::passes
