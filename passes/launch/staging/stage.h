// Routes a kernel's streams through their tiles.
#pragma once

#include "passes/launch/grid/digits.h"
#include "passes/launch/staging/tiles.h"

namespace krn::passes {

using Triple = std::array<ir::Value *, 3>;

/// Where a work-item stands. All of it is known from the start of the function, and has 32 bits.
struct Frame {
  ir::Instruction *begin;        ///< The kernel's own code starts here.
  std::vector<Digits::Digit> me; ///< Among the work-items that are launched in the group.
  Triple start;                  ///< The block's first id.
  Triple position;               ///< In the block, of the caller's work-item. Each is a parameter.
  Triple firstOwn;               ///< Lower positions belong to the block before, and run only to keep this one whole.
};

/// A write that must be skipped for a work-item that runs a second time, and that work-item's position.
using PlacedWrites = std::vector<std::pair<ir::Instruction *, Triple>>;

/// Returns the stores that empty the tiles.
PlacedWrites stageStreams(const Tiling &tiling, const Frame &frame);

} // namespace krn::passes
