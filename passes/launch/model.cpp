// Makes the model, and says what may be merged in it.
#include "passes/launch/model.h"

#include "ir/clone.h"
#include "passes/analysis/cost.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

namespace krn::passes {
using namespace ir;

static Function &copyFor(Function &kernel, const IdRanges &ids) {
  Function &copy = *cloneFunction(kernel, kernel.module().uniqueName(kernel.name));
  copy.isKernel = false;
  narrow(copy, ids);
  cleanUp(copy);
  removeDeadCode(copy);
  unifyExits(copy);
  return copy;
}

KernelModel::KernelModel(const LaunchContext &launch, const IdRanges &ids, MergeScope scope)
    : launch(launch), scope(scope), sizes(scope == MergeScope::Group ? *launch.grid.groupSize : launch.grid.globalSize),
      function(copyFor(launch.kernel, ids)), loops(canonicalLoops(function)) {
  for (const Block &block : function)
    instructions += costOf(block);
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    patterns.emplace_back(function, loops, dimension, scope);
}

bool KernelModel::canMerge(unsigned dimension, uint64_t factor) const {
  return factor == 1 || (!patterns[dimension].replication().obstacle() && factor <= sizes[dimension] &&
                         (scope == MergeScope::Grid || sizes[dimension] % factor == 0));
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
