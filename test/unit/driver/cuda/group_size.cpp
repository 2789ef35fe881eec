// The group sizes that a GPU suggests.
#include "driver/cuda/group_size.h"

#include <gtest/gtest.h>

namespace krn::driver::cuda {
namespace {

/// A GPU of 132 multiprocessors, for a kernel whose registers let each hold `residentWarps`.
Occupancy gpu(uint32_t residentWarps = 64) {
  Occupancy occupancy{132, {1024, 1024, 64}};
  for (uint32_t warps = 1; warps <= std::min(32U, residentWarps); ++warps)
    occupancy.residentGroups.push_back(std::min(32U, residentWarps / warps));
  return occupancy;
}

TEST(GroupSize, LargeLaunchesGetWarpsAlongDimensionZero) {
  EXPECT_EQ(chooseGroupSize({1 << 26, 1, 1}, gpu()), (Size3{512, 1, 1}));
  EXPECT_EQ(chooseGroupSize({1 << 21, 1, 1}, gpu()), (Size3{512, 1, 1}));
  EXPECT_EQ(chooseGroupSize({8192, 8192, 1}, gpu()), (Size3{32, 16, 1}));
  EXPECT_EQ(chooseGroupSize({512, 512, 512}, gpu())[0], 32U);
}

TEST(GroupSize, SmallLaunchesSpreadOverTheMultiprocessors) {
  EXPECT_EQ(chooseGroupSize({8192, 1, 1}, gpu()), (Size3{64, 1, 1}));
}

TEST(GroupSize, SmallGroupsBalanceNoBetterWhenAllStartAtOnce) {
  EXPECT_EQ(chooseGroupSize({1 << 17, 1, 1}, gpu()), (Size3{512, 1, 1}));
  EXPECT_EQ(chooseGroupSize({1 << 18, 1, 1}, gpu()), (Size3{512, 1, 1}));
}

TEST(GroupSize, NarrowLaunchesStillFillTheirWarps) {
  Size3 group = chooseGroupSize({3, 1 << 20, 1}, gpu());
  EXPECT_EQ(group[0], 3U);
  EXPECT_EQ(group[1] % 32, 0U);
}

TEST(GroupSize, DividesAndFits) {
  for (uint32_t warps : {8, 64})
    for (Size3 global : {Size3{1, 1, 1}, {1000003, 1, 1}, {1920, 1080, 1}, {1, 1, 4096}, {7, 11, 13}, {509, 509, 2}}) {
      Size3 group = chooseGroupSize(global, gpu(warps));
      for (unsigned dimension = 0; dimension < 3; ++dimension)
        EXPECT_EQ(global[dimension] % group[dimension], 0U);
      EXPECT_LE(group[0] * group[1] * group[2], std::min(1024U, warps * 32));
      EXPECT_LE(group[2], 64U);
    }
}

} // namespace
} // namespace krn::driver::cuda
