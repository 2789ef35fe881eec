// Sums the atomics of a group in local memory, so that few of them reach a buffer.
#pragma once

#include "passes/launch/grid/layout.h"

namespace krn::passes {

/// A buffer that the kernel touches only with one kind of relaxed atomic, on 32-bit integers, and never for the result.
struct Tally {
  ir::Parameter *buffer;
  std::vector<ir::Instruction *> atomics;
  std::optional<uint64_t> words; ///< All its atomics are below this one, if that is known.
};

/// `function` is the launch's kernel, or a copy of it.
std::vector<Tally> findTallies(const LaunchContext &launch, const ir::Function &function);

/// Does this for about the first `words` of each tally. The launch must have a group size.
void sumInLocalMemory(const LaunchContext &launch, uint64_t words);

} // namespace krn::passes
