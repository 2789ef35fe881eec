// The passes that change what a kernel does, and so run at every level. Each is described at the top of its own file.
#pragma once

#include "ir/module.h"

namespace krn::passes {

void divideAndSqrtInDouble(ir::Module &module);

void addChecks(ir::Module &module, Diagnostics &diagnostics);
void lowerFailures(ir::Module &module, Diagnostics &diagnostics);
/// The kernel's pointer to the fault record, added if need be.
ir::Parameter *faultParameter(ir::Function &kernel);

} // namespace krn::passes
