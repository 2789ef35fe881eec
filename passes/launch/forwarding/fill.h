// What a group has put in local memory by the time of its first barrier.
#pragma once

#include "passes/launch/forwarding/formula.h"
#include "passes/launch/grid/layout.h"

#include <llvm/ADT/SetVector.h>

#include <map>

namespace krn::passes {

struct Fill {
  using Elements = std::map<int64_t, Formula>; ///< By their offsets in bytes. They have one type, and do not overlap.

  ir::Instruction *barrier = nullptr;
  llvm::SmallSetVector<ir::Instruction *, 4> stores;
  llvm::DenseMap<const ir::Value *, Elements> arrays;
};

/// Gives nothing unless that is all that the group does until then, and its local ids alone decide where it stores and
/// how often its loops run. The launch must have a group size.
std::optional<Fill> traceFill(const LaunchContext &launch);

} // namespace krn::passes
