// Level Zero's global offsets have 32 bits, so the rest of a larger one goes into the kernel.
#pragma once

#include "ir/module.h"

namespace krn::passes {

/// Adds `offset` to every global id and global offset that the module asks for.
void addToGlobalIds(ir::Module &module, const ir::Size3 &offset);

} // namespace krn::passes
