// Copies of blocks, functions and modules.
#pragma once

#include "ir/module.h"

#include <llvm/ADT/DenseMap.h>

namespace krn::ir {

/// From originals to their copies. What it does not mention stands for itself.
struct CloneMap {
  llvm::DenseMap<const Value *, Value *> values;
  llvm::DenseMap<const Block *, Block *> blocks;
  llvm::DenseMap<const Function *, Function *> functions;

  Value *operator()(Value *value) const;
  Block *operator()(Block *block) const;
};

/// Copies `blocks` into `into`, in order, after `after` or else last, and records each copy in `map`. Operands, targets
/// and phi predecessors go through the map. Phis outside the copied blocks are not touched. An instruction that the map
/// mentions beforehand is not copied: its uses get the mapped value.
void cloneBlocks(llvm::ArrayRef<Block *> blocks, Function &into, CloneMap &map, Block *after = nullptr);

/// A copy under a new name, in the same module.
Function *cloneFunction(const Function &function, std::string name);

/// A copy of everything or, given a kernel, of that and all that it refers to.
std::unique_ptr<Module> cloneModule(const Module &module, const Function *onlyKernel = nullptr);

/// For linking: gives a function's or a global's counterpart in `into` its attributes, parameters and body. `map` must
/// already take every function and global that the body mentions to its counterpart, this one included. A global's
/// location still indexes the files of its old module.
void cloneBodyInto(const Function &function, Module &into, CloneMap &map);
void cloneBodyInto(const Global &global, CloneMap &map);

} // namespace krn::ir
