// Loads whose lanes have no stride, but are likely to be close together, as when an image is resized or its border is
// mirrored. A few loads take a *window* of memory from the first lane on, and a permutation gives each lane its record.
#pragma once

#include "driver/cpu/vectoriser/addresses.h"

namespace krn::driver::cpu {

bool suitsWindows(const llvm::Instruction &load, const Shapes &shapes, const Machine &machine, unsigned width);

/// Loads the lanes' records as a `joined`, with `gather` in the vectors whose lanes turn out to be too far apart.
llvm::Value *loadThroughWindows(Lanes &lanes, const Addresses &addresses, uint64_t recordBytes, llvm::Type *joined,
                                llvm::function_ref<llvm::Value *()> gather);

} // namespace krn::driver::cpu
