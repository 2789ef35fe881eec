// Last touches to vector code. LLVM's optimiser would undo them, so only its code generator may follow.
#pragma once

#include "driver/cpu/machine.h"

namespace llvm {
class Function;
} // namespace llvm

namespace krn::driver::cpu {

/// Computes what only rare paths need on those paths.
void sinkIntoRarePaths(llvm::Function &function);

/// LLVM passes a long vector from block to block element by element, unless its length is a power of two. This pads it.
void padBetweenBlocks(llvm::Function &function);

/// On a machine without mask registers, keeps masks as the full-size lanes that comparisons give. LLVM would pack them
/// into bytes between blocks, and unpack them for each use.
void widenMasks(llvm::Function &function, const Machine &machine, unsigned width);

} // namespace krn::driver::cpu
