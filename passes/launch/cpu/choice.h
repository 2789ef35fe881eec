// The choice among the candidates for a CPU.
#pragma once

#include "passes/launch/staging/streams.h"

namespace krn::passes {

/// Fills in what `wanted` leaves open, which must be legal. The list starts with the best.
std::vector<Candidate> rankForCpu(const KernelModel &model, const Streams *streams, const Candidate &wanted);

} // namespace krn::passes
