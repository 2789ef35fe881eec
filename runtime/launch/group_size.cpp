// Whole vectors along dimension 0 come first, then enough groups to keep the device busy, then groups of a fair size.

#include "runtime/launch/group_size.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace krn::runtime {
namespace {

constexpr uint64_t MaxItems = 256;  ///< A GPU can run so many in a group however many registers the kernel needs.
constexpr double GroupsPerUnit = 8; ///< So that no compute unit is left with much more to do than the others.

/// The largest divisor of `number` that is a multiple of `step` and at most `limit`. `step` is such a divisor.
uint64_t largestDivisor(uint64_t number, uint64_t limit, uint64_t step) {
  uint64_t divisor = std::min(number, limit) / step * step;
  while (number % divisor != 0)
    divisor -= step;
  return divisor;
}

} // namespace

ir::Size3 usualGroupSize(const DeviceInfo &device, const ir::Size3 &globalSize) {
  // A CPU keeps two vectors or more in flight, and a GPU's widest sub-groups have 32 work-items.
  const uint64_t lanes = device.type == DeviceType::Cpu ? 2 * std::max(1U, device.simdWidth) : 32;
  const double items = 1.0 * globalSize[0] * globalSize[1] * globalSize[2];
  const auto share = uint64_t(std::min<double>(items / (GroupsPerUnit * device.computeUnits), MaxItems));
  uint64_t room = std::min<uint64_t>(std::max(share, lanes), device.maxGroupItems);
  ir::Size3 group{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const uint64_t limit = std::clamp<uint64_t>(device.maxGroupSize[axis], 1, room);
    const uint64_t step = axis == 0 ? std::gcd(globalSize[0], std::bit_floor(std::min(lanes, limit))) : 1;
    group[axis] = largestDivisor(globalSize[axis], limit, step);
    room /= group[axis];
  }
  return group;
}

} // namespace krn::runtime
