// Replaces types throughout a module.
#pragma once

#include <llvm/IR/Module.h>

namespace krn::driver {

using LeafMap = llvm::Type *(*)(llvm::Type *);

/// Maps each type that has no members, and rebuilds those that hold one. A variable moves to the address space of its
/// mapped pointer. Functions and variables keep their names, but may be replaced.
void retype(llvm::Module &module, LeafMap mapLeaf);

} // namespace krn::driver
