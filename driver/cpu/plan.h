// How a kernel's work-items are dealt out to vectors.
#pragma once

#include "driver/cpu/abi.h"
#include "driver/kernel_info.h"

namespace krn::driver::cpu {

struct VectorPlan {
  EntryLayout layout;
  std::optional<Size3> groupSize;
  bool hasLongRows = false, hasEdgesApart = false; ///< As in KernelInfo.
  /// Whether the kernel has asked for a size of sub-group, and so cannot be scalar.
  bool requiresWidth = false;
  /// Whether a group counts as one long row, with LocalId 0 as the place in it. If not, no vector leaves its row.
  bool flattensGroups = false;
  /// Whether a row may end in a vector that is not full.
  bool hasPartialVectors = false;
  /// Whether a loop takes each lane along a row of its own.
  bool walksRows = false;
  /// Whether a second copy may have dimension 1 in the lanes, and whether that would pay (vectoriser/turning.h).
  bool mayTurn = false, isWorthTurning = false;
  double cycles = 0; ///< As estimated for one work-item of a vector.
  std::vector<std::string> remarks;
};

} // namespace krn::driver::cpu
