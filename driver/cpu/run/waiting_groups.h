// Running the groups of a kernel whose work-items may wait for each other.
#pragma once

#include "driver/cpu/abi.h"
#include "driver/cpu/run/thread_pool.h"

namespace krn::driver::cpu {

/// Runs the group with this number, from `phase` on, until it ends or yields, and returns its new phase.
using GroupRunner = llvm::function_ref<GroupPhase(uint64_t group, GroupPhase phase, std::byte *scratch)>;

/// Starts the groups in order. A thread whose groups only wait starts further ones beside them, since it may be those
/// that they wait for. Each needs `scratchBytes`, and `scratch` has room for one group of each thread.
void runWaitingGroups(ThreadPool &pool, uint64_t groups, std::byte *scratch, uint64_t scratchBytes, GroupRunner run);

} // namespace krn::driver::cpu
