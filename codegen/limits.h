// What valid IR can say but SPIR-V or the translator cannot. The translator ends the process rather than report it.
#pragma once

#include "ir/module.h"

namespace krn::codegen {

/// Reports each such thing where it stands in the source, and returns whether there was none.
bool isWithinLimits(const ir::Module &module, Diagnostics &diagnostics);

/// The name itself, unless LLVM or the translator would take it for one of their own.
std::string safeName(const std::string &name);

/// The globals, each after those that it points to. SPIR-V has no other order, so those in a cycle are left out.
std::vector<const ir::Global *> globalsInOrder(const ir::Module &module);

} // namespace krn::codegen
