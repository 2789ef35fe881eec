// Makes the model, and says what may be merged in it.
#include "passes/launch/grid/model.h"

#include "passes/analysis/cost.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

namespace krn::passes {
using namespace ir;

constexpr uint64_t MaxMergedLocalBytes = 32 << 10; ///< Every device has this much.
/// Merging gains little if the copies must do more than this share of their work one by one.
constexpr double MaxWorkInTurn = 0.5;

static Function &copyFor(Function &kernel, const IdRanges &ids) {
  Function &copy = copyOf(kernel);
  narrow(copy, ids);
  cleanUp(copy);
  removeDeadCode(copy);
  unifyExits(copy);
  return copy;
}

KernelModel::KernelModel(const LaunchContext &launch, const IdRanges &ids, MergeScope scope)
    : launch(launch), ids(ids), scope(scope),
      sizes(scope == MergeScope::Group ? *launch.grid.groupSize : launch.grid.globalSize),
      function(copyFor(launch.kernel, ids)), loops(canonicalLoops(function)), instructions(costOf(function)) {
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    patterns.emplace_back(function, loops, dimension, scope);
  for (unsigned dimension = 0; dimension < 3 && scope == MergeScope::Group; ++dimension)
    groups.emplace_back(function, dimension);
}

uint64_t KernelModel::edges(unsigned dimension) const {
  return launch.grid.globalSize[dimension] - (ids.global[dimension].high - ids.global[dimension].low + 1);
}

bool KernelModel::canMerge(unsigned dimension, uint64_t factor) const {
  return factor == 1 || (!patterns[dimension].replication().obstacle() && factor <= sizes[dimension] &&
                         (scope == MergeScope::Grid || sizes[dimension] % factor == 0));
}

bool KernelModel::canMergeGroups(const Size3 &factors) const {
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (factors[dimension] > 1 && (groups.empty() || groups[dimension].values->obstacle() ||
                                   launch.grid.globalSize[dimension] / sizes[dimension] % factors[dimension] != 0))
      return false;
  return volume(factors) == 1 ||
         mergedLocalBytes(launch, function, groups, factors).value_or(UINT64_MAX) <= MaxMergedLocalBytes;
}

void KernelModel::explainRefusal(unsigned dimension, std::string reason) const {
  const Replication &replication = patterns[dimension].replication();
  Location location;
  if (const Instruction *obstacle = replication.obstacle()) {
    reason = "they may take different paths around this point";
    location = obstacle->location;
  } else if (patterns[dimension].workInRegions() > MaxWorkInTurn) {
    reason = "they take different paths from here";
    location = replication.regions().front().before->terminator()->location;
  }
  launch.remark("work-items are not merged along dimension " + std::to_string(dimension) + ": " + reason, location);
}

} // namespace krn::passes
