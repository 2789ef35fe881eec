// The choice among the candidates for a GPU.
#pragma once

#include "passes/launch/staging/streams.h"

namespace krn::passes {

/// Fills in what `wanted` leaves open, which must be legal. The list starts with the best. A kernel that observes its
/// group has no streams.
std::vector<Candidate> rankForGpu(const KernelModel &model, const Streams *streams, const Candidate &wanted);

} // namespace krn::passes
