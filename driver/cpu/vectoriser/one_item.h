// Vectors within one work-item, for a kernel whose work-items run one at a time.
#pragma once

#include "driver/cpu/prepare/toolchain.h"

namespace llvm {
class Instruction;
}

namespace krn::driver::cpu {

/// Marks the instructions of the loops that walk along memory, and whose trips can run side by side with the same
/// results, as in a kernel that is written for a few work-items. Returns whether there are any.
bool markWalks(llvm::Function &kernel);
bool isInWalk(const llvm::Instruction &instruction);

/// Has LLVM vectorise those loops, and returns whether it did.
bool vectoriseWithinItem(llvm::Function &kernel, Toolchain &toolchain);

} // namespace krn::driver::cpu
