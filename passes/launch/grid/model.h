// What the choice of a layout rests on: the kernel as it is away from the edges of the grid, and its accesses.
#pragma once

#include "passes/launch/grid/access_pattern.h"
#include "passes/launch/grid/merge_groups.h"

namespace krn::passes {

inline uint64_t volume(const ir::Size3 &size) { return size[0] * size[1] * size[2]; }

/// The other two dimensions, the lower first.
inline std::array<unsigned, 2> dimensionsBeside(unsigned lanes) { return {lanes == 0 ? 1U : 0U, lanes == 2 ? 1U : 2U}; }

/// All three, starting with that of the lanes.
inline std::array<unsigned, 3> lanesFirst(unsigned lanes) {
  return {lanes, dimensionsBeside(lanes)[0], dimensionsBeside(lanes)[1]};
}

struct KernelModel {
  /// Works on a copy of the kernel for these ids, which stays in the module until that is pruned.
  KernelModel(const LaunchContext &launch, const IdRanges &ids, MergeScope scope);

  /// The work-items along a dimension that are outside `ids`.
  uint64_t edges(unsigned dimension) const;
  bool canMerge(unsigned dimension, uint64_t factor) const;
  bool canMergeGroups(const ir::Size3 &factors) const;
  /// Remarks on why work-items are not merged along a dimension. An obstacle in the kernel goes before `reason`.
  void explainRefusal(unsigned dimension, std::string reason) const;

  const LaunchContext &launch;
  const IdRanges ids;
  const MergeScope scope;
  const ir::Size3 sizes; ///< What there is to divide: the grid, or a group.
  ir::Function &function;
  const Loops loops;
  const uint64_t instructions;
  std::vector<AccessPattern> patterns;  ///< By dimension.
  std::vector<GroupReplication> groups; ///< Likewise, if the scope is a group.
};

} // namespace krn::passes
