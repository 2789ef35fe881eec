// Turns a candidate into a layout: what is asked for is checked, the device's chooser fills in the rest, and then the
// tiles are placed and the groups sized.
#include "passes/launch/plan.h"

#include "passes/analysis/call_graph.h"
#include "passes/launch/cpu/bands.h"
#include "passes/launch/cpu/bypass.h"
#include "passes/launch/cpu/choice.h"
#include "passes/launch/gpu/choice.h"
#include "passes/launch/gpu/estimate.h"
#include "passes/launch/grid/local_sums.h"
#include "passes/launch/staging/tiles.h"
#include "passes/scalar/passes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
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
constexpr uint64_t GpuGroup = 256, MaxGroupItems = 4096;

/// A larger kernel keeps its layout, since the analyses of merging are not linear.
constexpr size_t MaxLaidOutSize = 4000;
/// Merging, edges and bands each multiply a work-item's private arrays.
constexpr uint64_t MaxLaidOutPrivateBytes = 4096;

/// Why the instruction needs its work-item to keep its own id, or to run apart from the others; or null.
const char *objectionOf(const Instruction &instruction) {
  Op op = instruction.op();
  if (op == Op::Call)
    return "this call is not inlined";
  if (op == Op::Fail || op == Op::Printf)
    return "this reports on a single work-item";
  if (instruction.has(SeesSubGroup))
    return "this depends on the sub-group";
  if (instruction.has(SeesGroup) && instruction.has(Convergent) && op != Op::Barrier)
    return "the whole group computes this together";
  if (op == Op::Fence || instruction.isVolatile || (instruction.has(Atomic) && !instruction.uses().empty()))
    return "work-items may wait for each other here";
  return nullptr;
}

bool mayLayOut(const LaunchContext &launch) {
  if (const Instruction *obstacle = findInstruction(launch.kernel, objectionOf)) {
    launch.remark(std::string("work-items are not merged or reordered: ") + objectionOf(*obstacle), obstacle->location);
    return false;
  }
  if (privateBytesOf(launch.kernel) > MaxLaidOutPrivateBytes) {
    launch.remark("work-items are not merged or reordered: each copy would need its own large private arrays");
    return false;
  }
  bool isSmall = instructionCount(launch.kernel) <= MaxLaidOutSize &&
                 llvm::all_of(launch.ids().global, [](Range ids) { return uint64_t(ids.high) <= MaxLaidOutId; });
  if (!isSmall)
    launch.remark("work-items are not merged or reordered: the kernel or the grid is too large");
  return isSmall;
}

Candidate withLegalFactors(Candidate wanted, const KernelModel &model) {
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

Candidate legalPartOf(const Candidate &asked, const KernelModel &model, const Streams *streams) {
  Candidate wanted = withLegalFactors(asked, model);
  if (model.launch.grid.groupSize || (wanted.group && volume(*wanted.group) > MaxGroupItems))
    wanted.group.reset();
  if (wanted.stagedTrips > 0U &&
      !(streams && wanted.lanes && wanted.coarsening && wanted.group && Tiling(*streams, wanted).isLegal())) {
    model.launch.remark("nothing is staged: no access suits such blocks");
    wanted.stagedTrips = 0;
  }
  if (wanted.mergedGroups && !model.canMergeGroups(*wanted.mergedGroups)) {
    model.launch.remark("groups are not merged: the factors do not suit the launch or the kernel");
    wanted.mergedGroups = Size3{1, 1, 1};
  }
  return wanted;
}

std::vector<Candidate> rank(const KernelModel &model, const Streams *streams, Candidate wanted) {
  if (model.launch.device.kind == Kind::Nvidia)
    return rankForGpu(model, streams, wanted);
  if (model.launch.device.kind == Kind::Other || wanted.group || wanted.mergedGroups || wanted.batchTrips ||
      wanted.summedWords) {
    wanted.lanes = wanted.lanes.value_or(0);
    wanted.coarsening = wanted.coarsening.value_or(Size3{1, 1, 1});
    wanted.bandTrips = wanted.block = std::nullopt;
    return {wanted};
  }
  return rankForCpu(model, streams, wanted);
}

/// With the axes' sizes and factors, but no tiles yet.
Plan begin(const KernelModel &model, const Streams *streams, const Candidate &wanted) {
  Plan plan{.ranking = rank(model, streams, legalPartOf(wanted, model, streams))};
  const Candidate &best = plan.ranking.front();
  GridLayout &layout = plan.layout;
  layout.isWithinGroup = model.scope == MergeScope::Group;
  layout.laneDimension = *best.lanes;
  for (auto [axis, size, factor] : llvm::zip(layout.axes, model.sizes, *best.coarsening))
    axis = {.size = size, .factor = factor, .neighbours = factor};
  Axis &lanes = layout.axes[layout.laneDimension];
  if (model.launch.device.kind == Kind::Nvidia)
    lanes.neighbours = neighboursInLane(model, *best.lanes, lanes.factor);
  else if (best.width != 1) // The lanes of a vector need neighbouring addresses.
    lanes.neighbours = 1;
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

/// Chooses the group size, and pads the grid to whole groups. The CPU's driver cuts up the grid as it likes.
void fitGroups(const LaunchContext &launch, const Candidate &candidate, GridLayout &layout) {
  Axis &lanes = layout.axes[layout.laneDimension];
  if (launch.grid.groupSize) {
    layout.groupSize = launch.grid.groupSize;
    std::swap((*layout.groupSize)[0], (*layout.groupSize)[layout.laneDimension]);
  } else if (candidate.group) {
    layout.groupSize = candidate.group;
  } else if (lanes.block != 0) {
    layout.groupSize.emplace(Size3{1, 1, 1})[layout.laneDimension] = lanes.block;
  } else if (launch.device.kind == Kind::Cpu) {
    // Groups that divide the row tell the driver that no vector is partial.
    if (uint64_t whole = std::gcd(lanes.physicalSize(), WidestVector); whole >= NarrowestCpuGroup)
      layout.groupSize.emplace(Size3{1, 1, 1})[layout.laneDimension] = whole;
    else
      layout.hasLongRows = lanes.physicalSize() >= LongRow;
  } else if (lanes.physicalSize() > GpuGroup) {
    lanes.padding = -lanes.physicalSize() % WidestVector;
  }
  if (layout.groupSize)
    layout.setGroupSize(*layout.groupSize);
}

void fitBands(const KernelModel &model, const Candidate &candidate, GridLayout &layout) {
  const Size3 group = *groupForBands(model, *candidate.lanes, *candidate.coarsening, *candidate.bandTrips);
  // A last, partial group runs apart, so that the others need no masks.
  if (Axis &axis = layout.axes[layout.laneDimension]; axis.factor == 1 && axis.size > group[layout.laneDimension])
    axis.tiles -= axis.tiles % group[layout.laneDimension];
  layout.setGroupSize(group);
  layout.bandTrips = *candidate.bandTrips;
}

void explain(const LaunchContext &launch, const GridLayout &layout) {
  if (layout.laneDimension != 0)
    launch.remark("dimensions 0 and " + std::to_string(layout.laneDimension) +
                  " change places, so that neighbouring lanes touch neighbouring addresses");
  if (layout.bandTrips != 0)
    launch.remark("long loops down columns run in bands of " + std::to_string(layout.bandTrips) +
                  " trips, which a group shares in the cache");
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    const Axis &axis = layout.axes[dimension];
    std::string along = " along dimension " + std::to_string(dimension);
    if (axis.factor > 1)
      launch.remark("each work-item does the work of " + std::to_string(axis.factor) + along +
                    (layout.isWithinGroup ? " of its group" : ""));
    if (axis.block != 0)
      launch.remark("work-items run in blocks of " + std::to_string(axis.block) + along +
                    ", which overlap at the ends");
    if (axis.edges() != 0)
      launch.remark(std::to_string(axis.edges()) + " at the edges" + along + " run apart from the rest");
    if (axis.padding != 0)
      launch.remark("the grid is padded by " + std::to_string(axis.padding) + along + ", to fill whole groups");
  }
}

bool stage(LaunchContext &launch, const Tiling &tiling) {
  for (const std::vector<Tile> &tiles : tiling.tiles)
    for (const Tile &tile : tiles)
      launch.remark(std::string("this ") + (tile.stream->isStore() ? "store" : "load") + " goes through a tile of " +
                        std::to_string(tile.elements()) + " elements in local memory",
                    tile.stream->first().location);
  launch.remark("a group of " + textOf(tiling.group) + " work-items runs each block of " + textOf(tiling.block));
  return applyTiling(launch, tiling);
}

/// Whether the edges of the other dimensions leave tests that each lane has to make.
bool dependsOnOtherEdges(const KernelModel &interior, unsigned lanes) {
  auto testsOf = [&](const KernelModel &model) {
    size_t tests = 0;
    for (const Block &block : model.function)
      tests += llvm::count_if(block, [&](const Instruction &each) {
        return (each.has(Comparison | Clamp) || each.is(Op::Select)) &&
               model.patterns[lanes].replication().isPerCopy(&each);
      });
    return tests;
  };
  IdRanges ids = interior.launch.ids();
  ids.global[lanes] = interior.ids.global[lanes];
  return ids.global != interior.ids.global && testsOf({interior.launch, ids, MergeScope::Grid}) > testsOf(interior);
}

std::optional<Plan> layOutGrid(LaunchContext &launch, const Candidate &wanted) {
  const IdRanges ids = interiorOf(launch);
  const KernelModel model(launch, ids, MergeScope::Grid);
  // A border runs unstaged, so it is left out only if its tests hide streams.
  std::optional<KernelModel> whole;
  std::optional<Streams> streams;
  const bool mayGain =
      launch.device.kind == Kind::Nvidia || (launch.device.kind == Kind::Cpu && !model.loops.all().empty());
  if (!launch.grid.groupSize && wanted.stagedTrips.value_or(mayGain) != 0) {
    const size_t inside = streams.emplace(model).count();
    if (ids.global != launch.ids().global &&
        streams.emplace(whole.emplace(launch, launch.ids(), MergeScope::Grid)).count() < inside)
      streams.emplace(model);
  }

  Plan plan = begin(model, streams ? &*streams : nullptr, wanted);
  const Candidate &best = plan.ranking.front();
  if (best.stagedTrips > 0U)
    return stage(launch, Tiling(*streams, best)) ? std::optional(Plan{plan.ranking}) : std::nullopt;
  const bool setsAllEdgesApart = best.block > 0U && dependsOnOtherEdges(model, *best.lanes);
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    Axis &axis = plan.layout.axes[dimension];
    auto offset = int64_t(launch.grid.offset[dimension]);
    Range interior{ids.global[dimension].low - offset, ids.global[dimension].high - offset};
    bool isLanes = dimension == plan.layout.laneDimension;
    axis.block = isLanes ? best.block.value_or(0) : 0;
    if (axis.factor > 1 || axis.block != 0 || setsAllEdgesApart)
      placeTiles(axis, interior, isLanes ? axis.factor : 1);
    else
      axis.tiles = axis.size;
  }
  if (best.bandTrips > 0U)
    fitBands(model, best, plan.layout);
  else
    fitGroups(launch, best, plan.layout);
  explain(launch, plan.layout);
  return applyLayout(launch, plan.layout) ? std::optional(plan) : std::nullopt;
}

std::optional<Plan> layOutGroups(LaunchContext &launch, const Candidate &wanted) {
  Plan plan = begin(KernelModel(launch, launch.ids(), MergeScope::Group), nullptr, wanted);
  Size3 &group = plan.layout.groupSize.emplace();
  for (auto [size, axis] : llvm::zip(group, plan.layout.axes))
    size = axis.tiles = axis.size / axis.factor;
  explain(launch, plan.layout);
  if (!applyLayout(launch, plan.layout))
    return std::nullopt;
  const Size3 factors = plan.ranking.front().mergedGroups.value_or(Size3{1, 1, 1});
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (factors[dimension] > 1) {
      launch.remark("each group does the work of " + std::to_string(factors[dimension]) + " along dimension " +
                    std::to_string(dimension));
      if (!mergeGroups(launch, dimension, factors[dimension]))
        return std::nullopt;
    }
  return plan;
}

void adoptForwarded(LaunchContext &launch, Function &forwarded) {
  Builder builder(emptyBodyOf(launch.kernel));
  inlineCall(*callAndReturn(builder, forwarded, {}));
  cleanUp(launch.kernel);
  for (auto [parameter, facts] : llvm::zip(launch.kernel.parameters(), launch.arguments))
    parameter->noAlias |= facts.noAlias; // The barriers had cost the written buffers that.
  settleNoAlias(launch.kernel);
  launch.remark("loads from local memory compute what was stored there, so the barriers are gone");
}

} // namespace

std::optional<Plan> layOut(LaunchContext &launch, Function *forwarded, bool observesGroup, const Candidate &wanted) {
  if ((observesGroup && !launch.grid.groupSize) || !mayLayOut(launch))
    return Plan{};
  const bool forwards = forwarded && (wanted.forwards.has_value() || gainsFromBypass(launch, *forwarded));
  if (forwards)
    adoptForwarded(launch, *forwarded);
  observesGroup = observesGroup && !recoverGlobalIds(launch);
  if (!observesGroup)
    trimGrid(launch);
  if (!observesGroup && launch.device.kind != Kind::Other && (wanted.lanes || !wanted.coarsening))
    unflattenGrid(launch);
  std::optional<Plan> plan = observesGroup ? layOutGroups(launch, wanted) : layOutGrid(launch, wanted);
  prune(launch.kernel.module());
  if (const unsigned words = plan ? plan->ranking.front().summedWords.value_or(0) : 0; words && launch.grid.groupSize)
    sumInLocalMemory(launch, words);
  if (plan && (forwarded || wanted.forwards.has_value())) {
    for (Candidate &candidate : plan->ranking)
      candidate.forwards = forwards;
    plan->ranking.insert(plan->ranking.begin() + 1, {.forwards = !forwards});
  }
  return plan;
}

} // namespace krn::passes
