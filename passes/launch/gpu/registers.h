// How many registers a kernel's values need at once.
#pragma once

#include "passes/launch/grid/rounds.h"

namespace krn::passes {

/// The 32-bit words that are alive where the most are, by the dimensions along which merging repeats them.
using LiveWords = std::map<Dimensions, double>;

/// By round.
std::vector<LiveWords> liveWordsOf(const KernelModel &model, llvm::ArrayRef<Round> rounds);

} // namespace krn::passes
