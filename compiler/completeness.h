// Whether a module is a whole program.
#pragma once

#include "ir/module.h"

namespace krn::compiler {

/// Whether all that the kernels use is defined, and none of it is recursive.
bool checkComplete(const ir::Module &module, Diagnostics &diagnostics);

} // namespace krn::compiler
