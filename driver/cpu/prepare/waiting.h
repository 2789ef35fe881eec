// Finding the loops in which a work-item may wait for another one: for a lock, a ticket, a semaphore or a flag.
//
// One thread runs the work-items of a group in turn, so the one that is waited for gets no chance to run unless the
// waiting one gives way. Every round of such a loop therefore ends in a Yield (calls.h).
#pragma once

#include "driver/cpu/prepare/toolchain.h"

namespace llvm {
class Instruction;
}

namespace krn::driver::cpu {

/// Whether the instruction reads memory in a way that lets it see what other work-items write meanwhile.
bool polls(const llvm::Instruction &instruction);

/// Adds the yields to a prepared kernel, and returns whether it needs any.
bool yieldInWaitingLoops(llvm::Function &kernel, Toolchain &toolchain);

} // namespace krn::driver::cpu
