// Turns a candidate into a layout: what is asked for is checked, the device's chooser fills in the rest, and then the
// tiles are placed and the groups sized.
#include "passes/launch/bands.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace krn::passes {
using namespace ir;
namespace {

using Kind = DeviceFacts::Kind;

/// A factor that is asked for is refused beyond these, which bound the compile time.
constexpr uint64_t MaxForcedInstructions = 50'000, MaxForcedFactor = 64;

constexpr uint64_t LongRow = 1 << 15;      ///< In a row this long, how the last few work-items run does not matter.
constexpr uint64_t WidestVector = 64;      ///< Every device's number of lanes divides this.
constexpr uint64_t NarrowestCpuGroup = 16; ///< A narrower group would make the CPU's driver choose narrow vectors.
constexpr uint64_t Warp = 32, GpuGroup = 256;

Candidate legalPartOf(Candidate wanted, const KernelModel &model) {
  if (model.scope == MergeScope::Group || wanted.lanes > 2U)
    wanted.lanes = 0;
  if (!wanted.coarsening)
    return wanted;
  const Size3 asked = *std::exchange(wanted.coarsening, Size3{1, 1, 1});
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (uint64_t factor = asked[dimension]; factor > 1) {
      if (factor <= MaxForcedFactor && model.canMerge(dimension, factor) &&
          model.instructions * volume(*wanted.coarsening) * factor <= MaxForcedInstructions)
        (*wanted.coarsening)[dimension] = factor;
      else
        model.explainRefusal(dimension, "the factor does not suit the size of the launch or of the kernel");
    }
  return wanted;
}

std::vector<Candidate> rank(const KernelModel &model, const Candidate &wanted) {
  switch (model.launch.device.kind) {
  case Kind::Cpu: return rankForCpu(model, wanted);
  case Kind::Nvidia: return {chooseForNvidia(model, wanted)};
  default: return {{.lanes = wanted.lanes.value_or(0), .coarsening = wanted.coarsening.value_or(Size3{1, 1, 1})}};
  }
}

/// With the axes' sizes and factors, but no tiles yet.
Plan begin(const KernelModel &model, const Candidate &wanted) {
  Plan plan{.ranking = rank(model, legalPartOf(wanted, model))};
  const Candidate &best = plan.ranking.front();
  GridLayout &layout = plan.layout;
  layout.isWithinGroup = model.scope == MergeScope::Group;
  layout.laneDimension = *best.lanes;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    layout.axes[dimension] = {.size = model.sizes[dimension], .factor = (*best.coarsening)[dimension]};
  Axis &lanes = layout.axes[layout.laneDimension];
  lanes.isInterleaved = model.launch.device.kind != Kind::Nvidia || !goesWide(model, *best.lanes, lanes.factor);
  return plan;
}

/// Places the tiles in the interior, starting where their accesses are still aligned.
void placeTiles(Axis &axis, Range interior, uint64_t alignment) {
  axis.first = llvm::alignTo(interior.low, alignment);
  uint64_t end = interior.high + 1;
  if (axis.first + axis.factor > end) {
    axis.first = 0;
    end = axis.size;
  }
  axis.tiles = (end - axis.first) / axis.factor;
}

/// A group that is a few warps wide, and as square as that allows so that its rows share cached data.
Size3 gpuGroupFor(const GridLayout &layout) {
  Size3 group{1, 1, 1};
  unsigned lanes = layout.laneDimension;
  auto room = [&](unsigned dimension) { return llvm::PowerOf2Ceil(layout.axes[dimension].physicalSize()); };
  group[lanes] = std::min<uint64_t>(Warp, room(lanes));
  for (unsigned dimension : dimensionsBeside(lanes))
    group[dimension] = std::min(GpuGroup / volume(group), room(dimension));
  group[lanes] = std::min(group[lanes] * (GpuGroup / volume(group)), room(lanes));
  return group;
}

/// Chooses the group size, and pads the grid to whole groups. The CPU's driver cuts up the grid as it likes.
void fitGroups(const LaunchContext &launch, GridLayout &layout) {
  Axis &lanes = layout.axes[layout.laneDimension];
  bool isChanged = layout.laneDimension != 0 || !llvm::all_of(layout.axes, std::mem_fn(&Axis::isPlain));
  bool isAwkward = lanes.physicalSize() > GpuGroup && lanes.physicalSize() % WidestVector != 0;
  if (launch.grid.groupSize) {
    layout.groupSize = launch.grid.groupSize;
    std::swap((*layout.groupSize)[0], (*layout.groupSize)[layout.laneDimension]);
  } else if (launch.device.kind == Kind::Cpu) {
    // Groups that divide the row tell the driver that no vector is partial.
    if (uint64_t whole = std::gcd(lanes.physicalSize(), WidestVector); whole >= NarrowestCpuGroup)
      layout.groupSize.emplace(Size3{1, 1, 1})[layout.laneDimension] = whole;
    else
      layout.hasLongRows = lanes.physicalSize() >= LongRow;
  } else if (launch.device.kind == Kind::Nvidia && (isChanged || isAwkward)) {
    layout.groupSize = gpuGroupFor(layout);
  } else if (isAwkward) {
    lanes.padding = -lanes.physicalSize() % WidestVector;
  }
  for (unsigned dimension = 0; dimension < 3 && layout.groupSize; ++dimension) {
    Axis &axis = layout.axes[dimension];
    axis.padding = llvm::alignTo(axis.physicalSize(), (*layout.groupSize)[dimension]) - axis.physicalSize();
  }
}

void fitBands(const KernelModel &model, const Candidate &candidate, GridLayout &layout) {
  const Size3 group = *groupForBands(model, *candidate.lanes, *candidate.coarsening, *candidate.bandTrips);
  // A last, partial group runs apart, so that the others need no masks.
  if (Axis &axis = layout.axes[layout.laneDimension]; axis.factor == 1 && axis.size > group[layout.laneDimension])
    axis.tiles -= axis.tiles % group[layout.laneDimension];
  layout.setGroupSize(group);
  layout.bandTrips = *candidate.bandTrips;
}

} // namespace

Plan planGrid(const LaunchContext &launch, const Candidate &wanted) {
  IdRanges ids = launch.ids();
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    ids.global[dimension] = findInterior(launch, dimension);
  const KernelModel model(launch, ids, MergeScope::Grid);
  Plan plan = begin(model, wanted);
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    Axis &axis = plan.layout.axes[dimension];
    auto offset = int64_t(launch.grid.offset[dimension]);
    Range interior{ids.global[dimension].low - offset, ids.global[dimension].high - offset};
    bool isLanes = dimension == plan.layout.laneDimension;
    if (axis.factor > 1)
      placeTiles(axis, interior, isLanes ? axis.factor : 1);
    else
      axis.tiles = axis.size;
  }
  if (plan.ranking.front().bandTrips > 0U)
    fitBands(model, plan.ranking.front(), plan.layout);
  else
    fitGroups(launch, plan.layout);
  return plan;
}

Plan planGroup(const LaunchContext &launch, const Candidate &wanted) {
  Plan plan = begin(KernelModel(launch, launch.ids(), MergeScope::Group), wanted);
  Size3 &group = plan.layout.groupSize.emplace();
  for (auto [size, axis] : llvm::zip(group, plan.layout.axes))
    size = axis.tiles = axis.size / axis.factor;
  return plan;
}

} // namespace krn::passes
