// Chooses a layout from the kernel's access pattern and the device.
//
// Both kinds of device run neighbours in dimension 0 side by side, so that dimension should be the one along which
// addresses are contiguous. Merging work-items pays where they load the same data. On a CPU the driver itself keeps
// several vectors of dimension 0 in flight, so only the others are merged; on a GPU merging along dimension 0 also
// makes accesses wide, and must leave enough work-items to fill the device.
#include "ir/clone.h"
#include "passes/analysis/cost.h"
#include "passes/launch/access_pattern.h"
#include "passes/launch/layout.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace krn::passes {
using namespace ir;
namespace {

using Kind = DeviceFacts::Kind;

constexpr double WorthSwapping = 0.6;   ///< Another dimension takes the lanes if its accesses cost under this share.
constexpr double WorthMerging = 0.2;    ///< Merging pays if it saves this share of the loads.
constexpr double WorthDoubling = 0.02;  ///< A factor is doubled if that saves this much more of them.
constexpr double MinLoadDensity = 0.04; ///< With fewer loads for each unit of work, arithmetic sets the pace.
constexpr double MaxWorkInTurn = 0.5;   ///< Merging gains little if the copies must do more of their work one by one.
constexpr double StreamingWork = 200;   ///< A work-item that does less than this mostly waits for memory.
constexpr uint64_t WidestAccess = 16;   ///< The bytes that one lane of a GPU can load or store at once.

/// A factor that is asked for is refused beyond these, which bound the compile time.
constexpr uint64_t MaxForcedInstructions = 50'000, MaxForcedFactor = 64;

constexpr uint64_t LongRow = 1 << 15;      ///< In a row this long, how the last few work-items run does not matter.
constexpr uint64_t WidestVector = 64;      ///< Every device's number of lanes divides this.
constexpr uint64_t NarrowestCpuGroup = 16; ///< A narrower group would make the CPU's driver choose narrow vectors.
constexpr uint64_t Warp = 32, GpuGroup = 256;
constexpr uint64_t GpuMaxGroups = 65535; ///< NVIDIA's limit in dimensions 1 and 2.

/// How far work-items may be merged on one kind of device.
struct MergeLimits {
  uint64_t laneFactor;          ///< Along the dimension whose neighbours run in neighbouring lanes.
  uint64_t otherFactor;         ///< Along each other dimension.
  uint64_t product;             ///< Of all the factors.
  uint64_t productWithoutLoops; ///< The same for a kernel with no loops, whose copies share less.
  uint64_t carriedValues;       ///< The registers for what all the copies keep through a loop.
  uint64_t instructions;        ///< Of the merged kernel, to bound the driver's compile time.
  uint64_t itemsPerUnit;        ///< The work-items that must remain for each compute unit, to keep it busy.
};
constexpr MergeLimits CpuLimits{.laneFactor = 1,
                                .otherFactor = 4,
                                .product = 4,
                                .productWithoutLoops = 4,
                                .carriedValues = 8,
                                .instructions = 800,
                                .itemsPerUnit = 512};
constexpr MergeLimits GpuLimits{.laneFactor = 4,
                                .otherFactor = 8,
                                .product = 32,
                                .productWithoutLoops = 8,
                                .carriedValues = 48,
                                .instructions = 1200,
                                .itemsPerUnit = 384};

uint64_t volume(const Size3 &size) { return size[0] * size[1] * size[2]; }

class Planner {
public:
  /// `model` is the kernel as it will be in the interior, and `sizes` what there is to divide.
  Planner(const LaunchContext &launch, Function &model, Size3 sizes, MergeScope scope)
      : launch_(launch), limits_(launch.device.kind == Kind::Cpu ? CpuLimits : GpuLimits),
        loops_(canonicalLoops(model)), sizes_(sizes) {
    for (const Block &block : model)
      instructions_ += costOf(block);
    layout_.isWithinGroup = scope == MergeScope::Group;
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      patterns_.emplace_back(model, loops_, dimension, scope);
  }

  GridLayout plan(const std::optional<Size3> &forced) {
    if (launch_.device.kind != Kind::Other && !layout_.isWithinGroup)
      chooseLanes();
    if (forced)
      force(*forced);
    else if (launch_.device.kind != Kind::Other)
      chooseFactors();
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      layout_.axes[dimension] = {.size = sizes_[dimension], .factor = factors_[dimension]};
    const AccessPattern &lanes = patterns_[layout_.laneDimension];
    Axis &axis = layout_.axes[layout_.laneDimension];
    axis.isInterleaved = !isGpu() || !goesWide(lanes, axis.factor);
    return layout_;
  }

private:
  bool isGpu() const { return launch_.device.kind == Kind::Nvidia; }

  /// Whether merged lanes should take neighbouring work-items, rather than keep the lanes' addresses neighbours.
  bool goesWide(const AccessPattern &lanes, uint64_t factor) const {
    return lanes.contiguousBytes() != 0 && lanes.contiguousBytes() < WidestAccess && lanes.staysAligned(factor) &&
           (!layout_.isWithinGroup || lanes.loadsSaved(factor) >= WorthMerging);
  }

  void chooseLanes() {
    double best = patterns_[0].laneCost() * WorthSwapping;
    for (unsigned dimension : {1, 2})
      if (sizes_[dimension] >= launch_.device.simdWidth && patterns_[dimension].laneCost() < best &&
          (!isGpu() || sizes_[0] <= GpuMaxGroups)) {
        best = patterns_[dimension].laneCost();
        layout_.laneDimension = dimension;
      }
    if (layout_.laneDimension != 0)
      launch_.remark("dimensions 0 and " + std::to_string(layout_.laneDimension) +
                     " change places, so that neighbouring lanes touch neighbouring addresses");
  }

  bool isLegal(unsigned dimension, uint64_t factor) const {
    return !patterns_[dimension].replication().obstacle() && factor <= sizes_[dimension] &&
           (!layout_.isWithinGroup || sizes_[dimension] % factor == 0);
  }

  void force(const Size3 &wanted) {
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      if (uint64_t factor = wanted[dimension]; factor > 1) {
        if (factor <= MaxForcedFactor && isLegal(dimension, factor) &&
            instructions_ * volume(factors_) * factor <= MaxForcedInstructions)
          factors_[dimension] = factor;
        else
          explainRefusal(dimension, "the factor does not suit the size of the launch or of the kernel");
      }
  }

  /// Doubles each factor in turn, the lanes' first, for as long as that pays and fits.
  void chooseFactors() {
    unsigned lanes = layout_.laneDimension;
    std::array order{lanes, lanes == 1 ? 0U : 1U, lanes == 2 ? 0U : 2U};
    // A GPU's warps read local memory best from long rows, so within a group the lanes' dimension is shortened last.
    if (isGpu() && layout_.isWithinGroup)
      std::rotate(order.begin(), order.begin() + 1, order.end());
    for (bool grew = true; std::exchange(grew, false);)
      for (unsigned dimension : order)
        if (pays(dimension, factors_[dimension] * 2) && fits(dimension, factors_[dimension] * 2)) {
          factors_[dimension] *= 2;
          grew = true;
        }
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      if (factors_[dimension] == 1 && sizes_[dimension] > 1 && (isGpu() || dimension != lanes))
        explainRefusal(dimension, pays(dimension, 2) ? "too few work-items or registers would be left"
                                                     : "its neighbours load too little of the same data");
  }

  bool pays(unsigned dimension, uint64_t factor) const {
    const AccessPattern &pattern = patterns_[dimension];
    bool isLanes = dimension == layout_.laneDimension;
    if (!isLegal(dimension, factor) || factor > (isLanes ? limits_.laneFactor : limits_.otherFactor))
      return false;
    // A short work-item has too few loads under way to hide the memory's latency, so wider accesses pay by themselves.
    if (isLanes && pattern.work() <= StreamingWork && pattern.contiguousBytes() != 0 &&
        pattern.contiguousBytes() * factor <= WidestAccess &&
        (layout_.isWithinGroup || pattern.workInRegions() <= MaxWorkInTurn))
      return true;
    if (pattern.workInRegions() > MaxWorkInTurn || pattern.loadDensity() < MinLoadDensity)
      return false;
    if (!layout_.isWithinGroup && pattern.accessesGathered(patterns_[layout_.laneDimension]) >= WorthMerging)
      return true;
    return pattern.loadsSaved(4) >= WorthMerging &&
           pattern.loadsSaved(factor) > pattern.loadsSaved(factor / 2) + WorthDoubling;
  }

  bool fits(unsigned dimension, uint64_t factor) const {
    uint64_t product = volume(factors_) * 2;
    uint64_t items = volume(launch_.grid.globalSize) / product;
    if (layout_.isWithinGroup && volume(sizes_) / product < launch_.device.simdWidth)
      return false;
    if (!layout_.isWithinGroup && dimension == layout_.laneDimension &&
        sizes_[dimension] / factor < launch_.device.simdWidth)
      return false;
    return product <= (loops_.all().empty() ? limits_.productWithoutLoops : limits_.product) &&
           product * patterns_[dimension].carriedValues() <= limits_.carriedValues &&
           product * instructions_ <= limits_.instructions &&
           items >= limits_.itemsPerUnit * launch_.device.computeUnits;
  }

  void explainRefusal(unsigned dimension, std::string reason) const {
    const Replication &replication = patterns_[dimension].replication();
    Location location;
    if (const Instruction *obstacle = replication.obstacle()) {
      reason = "they may take different paths around this point";
      location = obstacle->location;
    } else if (patterns_[dimension].workInRegions() > MaxWorkInTurn) {
      reason = "they take different paths from here";
      location = replication.regions().front().before->terminator()->location;
    }
    launch_.remark("work-items are not merged along dimension " + std::to_string(dimension) + ": " + reason, location);
  }

  const LaunchContext &launch_;
  const MergeLimits &limits_;
  Loops loops_;
  uint64_t instructions_ = 0;
  Size3 sizes_, factors_{1, 1, 1};
  std::vector<AccessPattern> patterns_;
  GridLayout layout_;
};

/// A copy of the kernel as it is for these ids, ready for a Planner. It stays in the module until that is pruned.
Function &modelOf(Function &kernel, const IdRanges &ids) {
  Function &model = *cloneFunction(kernel, kernel.module().uniqueName(kernel.name));
  model.isKernel = false;
  narrow(model, ids);
  cleanUp(model);
  removeDeadCode(model);
  unifyExits(model);
  return model;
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
  for (unsigned dimension : {lanes == 1 ? 0U : 1U, lanes == 2 ? 0U : 2U})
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

/// In a tree reduction, the upper half of a group has nothing to do after the first step, yet a CPU still takes each of
/// its vectors through every barrier. If those work-items are merged into the lowest ones, their tests of the local id
/// become constants and their idle steps disappear.
std::optional<Size3> factorsForTree(const LaunchContext &launch) {
  constexpr uint64_t WidthLeft = 32, MaxFactor = 8;
  uint64_t width = (*launch.grid.groupSize)[0], factor = std::min(width / WidthLeft, MaxFactor);
  if (launch.device.kind != Kind::Cpu || factor < 2 || width % (factor * WidthLeft) != 0)
    return std::nullopt;
  auto costFor = [&](const IdRanges &ids) {
    uint64_t cost = 0;
    for (const Block &block : modelOf(launch.kernel, ids))
      cost += costOf(block);
    return cost;
  };
  IdRanges upperHalf = launch.ids();
  upperHalf.local[0].low = int64_t(width / 2);
  uint64_t whole = costFor(launch.ids()), upper = costFor(upperHalf);
  return 2 * upper <= whole && factor * upper <= CpuLimits.instructions ? std::optional(Size3{factor, 1, 1})
                                                                        : std::nullopt;
}

} // namespace

GridLayout planGrid(const LaunchContext &launch, const std::optional<Size3> &forced) {
  IdRanges ids = launch.ids();
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    ids.global[dimension] = findInterior(launch, dimension);
  Planner planner(launch, modelOf(launch.kernel, ids), launch.grid.globalSize, MergeScope::Grid);
  GridLayout layout = planner.plan(forced);
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    Axis &axis = layout.axes[dimension];
    auto offset = int64_t(launch.grid.offset[dimension]);
    Range interior{ids.global[dimension].low - offset, ids.global[dimension].high - offset};
    bool isLanes = dimension == layout.laneDimension;
    if (axis.factor > 1)
      placeTiles(axis, interior, isLanes ? axis.factor : 1);
    else
      axis.tiles = axis.size;
  }
  fitGroups(launch, layout);
  return layout;
}

GridLayout planGroup(const LaunchContext &launch, const std::optional<Size3> &forced) {
  Size3 group = *launch.grid.groupSize;
  Planner planner(launch, modelOf(launch.kernel, launch.ids()), group, MergeScope::Group);
  GridLayout layout = planner.plan(forced ? forced : factorsForTree(launch));
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    group[dimension] = layout.axes[dimension].tiles = group[dimension] / layout.axes[dimension].factor;
  layout.groupSize = group;
  return layout;
}

} // namespace krn::passes
