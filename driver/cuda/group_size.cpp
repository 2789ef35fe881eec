// Scores every group size that divides the launch, as a product of estimated efficiencies, and takes the best.
#include "driver/cuda/group_size.h"

#include "driver/cuda/abi.h"

#include <algorithm>
#include <cmath>

namespace krn::driver::cuda {
namespace {

/// Smaller groups start too slowly for a streaming kernel and share less of the cache; larger ones wait for stragglers.
constexpr double PreferredItems = 512;

/// Beyond this many warps on a multiprocessor, more hide little more latency.
constexpr double AmpleWarps = 48;

/// With more groups than this for each multiprocessor, and than it holds at once, they drift apart, and no last round
/// leaves some idle.
constexpr double AmpleGroups = 12;

/// How much each preference counts, as an exponent: that warps lie along x, that x is one warp long, and that y is
/// twice z. The last two only break ties.
constexpr double CoalescingWeight = 0.25, RowWeight = 0.6, AspectWeight = 0.3;

std::vector<uint32_t> divisors(uint32_t number, uint32_t limit) {
  std::vector<uint32_t> found{1};
  for (uint32_t divisor = 2; divisor <= std::min(number, limit); ++divisor)
    if (number % divisor == 0)
      found.push_back(divisor);
  return found;
}

/// A little under 1 for each factor of two between `value` and `ideal`: enough to break ties.
double nearness(double value, double ideal) { return 1 - 0.01 * std::abs(std::log2(value / ideal)); }

double score(Size3 group, double totalItems, const Occupancy &occupancy) {
  uint32_t items = group[0] * group[1] * group[2], warps = (items + WarpSize - 1) / WarpSize;
  double lanesUsed = double(items) / (warps * WarpSize);
  double resident = occupancy.residentGroups[warps - 1];
  double latencyHidden = std::sqrt(std::min(1.0, resident * warps / AmpleWarps));
  double groupsEach = totalItems / items / occupancy.multiprocessors;
  double balance = groupsEach > std::max(AmpleGroups, resident) ? 1 : groupsEach / std::ceil(groupsEach);
  // Dimension 0 usually walks through memory, so a warp should lie along it. The rest of the group is best spent on
  // the other dimensions, where neighbours share what they read.
  double coalescing = std::pow(group[0] / (std::ceil(double(group[0]) / WarpSize) * WarpSize), CoalescingWeight);
  double shape =
      std::pow(nearness(group[0], WarpSize), RowWeight) * std::pow(nearness(group[1], 2.0 * group[2]), AspectWeight);
  return lanesUsed * latencyHidden * balance * coalescing * shape * nearness(items, PreferredItems);
}

} // namespace

Size3 chooseGroupSize(Size3 globalSize, const Occupancy &occupancy) {
  uint32_t maxItems = occupancy.residentGroups.size() * WarpSize;
  std::array<std::vector<uint32_t>, 3> sizes;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    sizes[dimension] = divisors(globalSize[dimension], std::min(maxItems, occupancy.maxGroupSize[dimension]));

  double totalItems = double(globalSize[0]) * globalSize[1] * globalSize[2], bestScore = 0;
  Size3 best{1, 1, 1};
  for (uint32_t x : sizes[0])
    for (uint32_t y : sizes[1])
      for (uint32_t z : sizes[2]) {
        if (x * y * z > maxItems)
          break;
        if (double candidate = score({x, y, z}, totalItems, occupancy); candidate > bestScore) {
          bestScore = candidate;
          best = {x, y, z};
        }
      }
  return best;
}

} // namespace krn::driver::cuda
