// Chooses how a launch's work-items are laid out, and rewrites the kernel for that.
#pragma once

#include "passes/launch/grid/layout.h"

namespace krn::passes {

/// With larger ids a kernel keeps its layout, which counts in 32 bits.
inline constexpr uint64_t MaxLaidOutId = INT32_MAX - 4096;

struct Plan {
  std::vector<Candidate> ranking; ///< The one that is laid out, and then those that might be faster.
  GridLayout layout;
};

/// The ranking is empty if the kernel has to keep its layout. Gives nothing if merging failed and spoilt the kernel.
/// `forwarded` may be a copy of the kernel without its barriers (forwarding/forward.h), to choose in its place.
std::optional<Plan> layOut(LaunchContext &launch, ir::Function *forwarded, bool observesGroup, const Candidate &wanted);

} // namespace krn::passes
