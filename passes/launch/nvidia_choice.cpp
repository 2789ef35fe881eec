// Chooses a layout for NVIDIA's GPUs, by rules.
//
// The lanes of a warp should lie along the dimension in which addresses are contiguous. Merging work-items pays where
// they load the same data, and along the lanes it also makes accesses wide. It must leave enough work-items to fill the
// device.
#include "passes/launch/model.h"

#include <algorithm>
#include <utility>

namespace krn::passes {
using namespace ir;
namespace {

constexpr double WorthSwapping = 0.6;   ///< Another dimension takes the lanes if its accesses cost under this share.
constexpr double WorthMerging = 0.2;    ///< Merging pays if it saves this share of the loads.
constexpr double WorthDoubling = 0.02;  ///< A factor is doubled if that saves this much more of them.
constexpr double MinLoadDensity = 0.04; ///< With fewer loads for each unit of work, arithmetic sets the pace.
constexpr double StreamingWork = 200;   ///< A work-item that does less than this mostly waits for memory.
constexpr uint64_t WidestAccess = 16;   ///< The bytes that one lane can load or store at once.
constexpr uint64_t MaxGroups = 65535;   ///< In dimensions 1 and 2.

constexpr uint64_t MaxLaneFactor = 4, MaxOtherFactor = 8;
constexpr uint64_t MaxProduct = 32,
                   MaxProductWithoutLoops = 8; ///< Of all the factors. Without loops, copies share less.
constexpr uint64_t MaxCarriedValues = 48;      ///< The registers for what all the copies keep through a loop.
constexpr uint64_t MaxInstructions = 1200;     ///< Of the merged kernel, to bound the driver's compile time.
constexpr uint64_t ItemsPerUnit = 384;         ///< The work-items that keep a multiprocessor busy.

unsigned chooseLanes(const KernelModel &model) {
  unsigned lanes = 0;
  double best = model.patterns[0].laneCost() * WorthSwapping;
  for (unsigned dimension : {1, 2})
    if (model.sizes[dimension] >= model.launch.device.simdWidth && model.patterns[dimension].laneCost() < best &&
        model.sizes[0] <= MaxGroups) {
      best = model.patterns[dimension].laneCost();
      lanes = dimension;
    }
  return lanes;
}

class Merger {
public:
  Merger(const KernelModel &model, unsigned lanes)
      : model_(model), device_(model.launch.device), lanes_(lanes), isWithinGroup_(model.scope == MergeScope::Group) {}

  /// Doubles each factor in turn, the lanes' first, for as long as that pays and fits.
  Size3 chooseFactors() {
    std::array order{lanes_, dimensionsBeside(lanes_)[0], dimensionsBeside(lanes_)[1]};
    // Warps read local memory best from long rows, so within a group the lanes' dimension is shortened last.
    if (isWithinGroup_)
      std::rotate(order.begin(), order.begin() + 1, order.end());
    for (bool grew = true; std::exchange(grew, false);)
      for (unsigned dimension : order)
        if (pays(dimension, factors_[dimension] * 2) && fits(dimension, factors_[dimension] * 2)) {
          factors_[dimension] *= 2;
          grew = true;
        }
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      if (factors_[dimension] == 1 && model_.sizes[dimension] > 1)
        model_.explainRefusal(dimension, pays(dimension, 2) ? "too few work-items or registers would be left"
                                                            : "its neighbours load too little of the same data");
    return factors_;
  }

private:
  bool pays(unsigned dimension, uint64_t factor) const {
    const AccessPattern &pattern = model_.patterns[dimension];
    bool isLanes = dimension == lanes_;
    if (!model_.canMerge(dimension, factor) || factor > (isLanes ? MaxLaneFactor : MaxOtherFactor))
      return false;
    // A short work-item has too few loads under way to hide the memory's latency, so wider accesses pay by themselves.
    if (isLanes && pattern.work() <= StreamingWork && pattern.contiguousBytes() != 0 &&
        pattern.contiguousBytes() * factor <= WidestAccess &&
        (isWithinGroup_ || pattern.workInRegions() <= MaxWorkInTurn))
      return true;
    if (pattern.workInRegions() > MaxWorkInTurn || pattern.loadDensity() < MinLoadDensity)
      return false;
    if (!isWithinGroup_ && pattern.accessesGathered(model_.patterns[lanes_]) >= WorthMerging)
      return true;
    return pattern.loadsSaved(4) >= WorthMerging &&
           pattern.loadsSaved(factor) > pattern.loadsSaved(factor / 2) + WorthDoubling;
  }

  bool fits(unsigned dimension, uint64_t factor) const {
    uint64_t product = volume(factors_) * 2;
    if (isWithinGroup_ ? volume(model_.sizes) / product < device_.simdWidth
                       : dimension == lanes_ && model_.sizes[dimension] / factor < device_.simdWidth)
      return false;
    return product <= (model_.loops.all().empty() ? MaxProductWithoutLoops : MaxProduct) &&
           product * model_.patterns[dimension].carriedValues() <= MaxCarriedValues &&
           product * model_.instructions <= MaxInstructions &&
           volume(model_.launch.grid.globalSize) / product >= ItemsPerUnit * device_.computeUnits;
  }

  const KernelModel &model_;
  const DeviceFacts &device_;
  unsigned lanes_;
  bool isWithinGroup_;
  Size3 factors_{1, 1, 1};
};

} // namespace

Candidate chooseForNvidia(const KernelModel &model, const Candidate &wanted) {
  const unsigned lanes = wanted.lanes ? *wanted.lanes : chooseLanes(model);
  return {.lanes = lanes, .coarsening = wanted.coarsening ? *wanted.coarsening : Merger(model, lanes).chooseFactors()};
}

bool goesWide(const KernelModel &model, unsigned lanes, uint64_t factor) {
  const AccessPattern &pattern = model.patterns[lanes];
  return pattern.contiguousBytes() != 0 && pattern.contiguousBytes() < WidestAccess && pattern.staysAligned(factor) &&
         (model.scope == MergeScope::Grid || pattern.loadsSaved(factor) >= WorthMerging);
}

} // namespace krn::passes
