// What the choice of a layout rests on: the kernel as it is away from the edges of the grid, and its accesses.
#pragma once

#include "passes/launch/access_pattern.h"
#include "passes/launch/layout.h"

namespace krn::passes {

inline uint64_t volume(const ir::Size3 &size) { return size[0] * size[1] * size[2]; }

/// The other two dimensions, the lower first.
inline std::array<unsigned, 2> dimensionsBeside(unsigned lanes) { return {lanes == 0 ? 1U : 0U, lanes == 2 ? 1U : 2U}; }

struct KernelModel {
  /// Works on a copy of the kernel for these ids, which stays in the module until that is pruned.
  KernelModel(const LaunchContext &launch, const IdRanges &ids, MergeScope scope);

  bool canMerge(unsigned dimension, uint64_t factor) const;
  /// Remarks on why work-items are not merged along a dimension. An obstacle in the kernel goes before `reason`.
  void explainRefusal(unsigned dimension, std::string reason) const;

  const LaunchContext &launch;
  const MergeScope scope;
  const ir::Size3 sizes; ///< What there is to divide: the grid, or a group.
  ir::Function &function;
  const Loops loops;
  uint64_t instructions = 0;
  std::vector<AccessPattern> patterns; ///< By dimension.
};

/// Merging gains little if the copies must do more than this share of their work one by one.
inline constexpr double MaxWorkInTurn = 0.5;

/// These fill in what `wanted` leaves open, which must be legal. The CPU's list starts with the best.
std::vector<Candidate> rankForCpu(const KernelModel &model, const Candidate &wanted);
Candidate chooseForNvidia(const KernelModel &model, const Candidate &wanted);

/// Whether merged lanes of a GPU should take neighbouring work-items, rather than keep the lanes' addresses neighbours.
bool goesWide(const KernelModel &model, unsigned lanes, uint64_t factor);

} // namespace krn::passes
