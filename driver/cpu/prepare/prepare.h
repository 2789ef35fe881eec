// The steps that every kernel takes, whether it will be vectorised or not.
#pragma once

#include "driver/cpu/abi.h"
#include "driver/cpu/prepare/toolchain.h"

namespace llvm {
class Argument;
}

namespace krn::driver::cpu {

/// Inlines and simplifies. Afterwards no division can trap, no by-value parameter is written to, a required group size
/// is a constant, and the kernel has one `ret` and no `unreachable`.
void prepare(llvm::Function &kernel, const KernelInfo &info, const Machine &machine, Toolchain &toolchain);

/// Gives each local variable its place in the group's local memory.
void placeLocalVariables(llvm::Function &kernel, EntryLayout &layout);

/// Leaves at most `stackBytes` of private variables on the stack, and gives the others places in the context.
void placePrivateVariables(llvm::Function &kernel, EntryLayout &layout, uint64_t stackBytes);

/// Drops what LLVM knows of one work-item's memory, which is not true of many.
void forgetAliasing(llvm::Function &kernel);

/// Makes the function end in one `ret`. What is unreachable returns too.
void unifyExits(llvm::Function &function);
/// Makes a function work on its own copy of a `byval` parameter.
void copyStruct(llvm::Argument &parameter);

/// Gives each loop a preheader, exits of its own with phis for what leaves it, and one latch that only jumps back.
/// Returns false if some cycle has two entries.
bool canonicaliseLoops(llvm::Function &function);

/// The same, but first gives such a cycle a single entry.
bool makeLoopsCanonical(llvm::Function &function, Toolchain &toolchain);

} // namespace krn::driver::cpu
