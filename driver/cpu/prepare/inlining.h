// Flattening a kernel's calls.
#pragma once

#include "driver/cpu/prepare/toolchain.h"

namespace krn::driver::cpu {

/// Inlines every call, except of rare paths (`cold` and `noinline`) and of the functions whose copies would make the
/// kernel huge. What stays a function knows nothing of work-items, waits for none, and has a small stack frame.
void inlineCalls(llvm::Function &kernel, const Machine &machine, Toolchain &toolchain);

void eraseUncalledFunctions(llvm::Function &kernel);

bool isRarePath(const llvm::Function &function);

} // namespace krn::driver::cpu
