// Each dimension has its whole groups and what they leave over, and a part is one choice of these for each.
#include "runtime/launch/parts.h"

#include <llvm/Support/MathExtras.h>

namespace krn::runtime {

Size withRank(const ir::Size3 &size, unsigned rank) {
  return rank == 1 ? Size(size[0]) : rank == 2 ? Size(size[0], size[1]) : Size(size[0], size[1], size[2]);
}

std::vector<LaunchPart> partsOf(const KernelInfo &kernel, const Range &range) {
  if (!kernel.allowsNonUniformGroups)
    return {};
  passes::WholeLaunch whole{range.global.padded(), range.offset.padded(0),
                            (range.group.rank() ? range.group : kernel.requiredGroupSize).padded()};
  ir::Size3 rest{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    whole.groupCount[axis] = llvm::divideCeil(whole.globalSize[axis], whole.groupSize[axis]);
    rest[axis] = whole.globalSize[axis] % whole.groupSize[axis];
  }
  std::vector<LaunchPart> parts;
  for (unsigned edges = 0; edges < 8 && rest != ir::Size3{}; ++edges) {
    ir::Size3 size, group, offset;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const bool isEdge = edges >> axis & 1;
      const uint64_t even = whole.globalSize[axis] - rest[axis];
      size[axis] = isEdge ? rest[axis] : even;
      group[axis] = isEdge ? rest[axis] : whole.groupSize[axis];
      offset[axis] = whole.offset[axis] + (isEdge ? even : 0);
      whole.firstGroup[axis] = isEdge ? whole.groupCount[axis] - 1 : 0;
    }
    if (const unsigned rank = range.global.rank(); size[0] * size[1] * size[2] != 0)
      parts.push_back({{withRank(size, rank), withRank(group, rank), withRank(offset, rank)}, whole});
  }
  return parts;
}

} // namespace krn::runtime
