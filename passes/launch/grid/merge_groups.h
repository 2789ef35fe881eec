// Makes one group do the work of several neighbours.
#pragma once

#include "passes/launch/grid/layout.h"
#include "passes/launch/grid/replication.h"

namespace krn::passes {

/// What would have to be repeated if groups were merged along a dimension.
struct GroupReplication {
  /// The function must suit Replication.
  GroupReplication(const ir::Function &function, unsigned dimension);

  std::optional<Replication> values;
  llvm::SmallVector<ir::Value *> arrays; ///< Local variables and arguments.
};

/// The local memory of a group after merging, if the size of each local argument is known. The function is the launch's
/// kernel, or a copy of it.
std::optional<uint64_t> mergedLocalBytes(const LaunchContext &launch, const ir::Function &function,
                                         llvm::ArrayRef<GroupReplication> byDimension, const ir::Size3 &factors);

/// The factor must divide the number of groups, and the sizes of local arguments be known. Fails as `applyLayout` does.
[[nodiscard]] bool mergeGroups(LaunchContext &launch, unsigned dimension, uint64_t factor);

} // namespace krn::passes
