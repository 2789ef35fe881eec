// Staging, batches and local sums, in shapes that the generated nests lack: three dimensions, and every edge at once.
#include "variants.h"

#include <gtest/gtest.h>

namespace krn::test {
namespace {

using ir::Size3;

passes::Candidate staged(Size3 factors, Size3 group, unsigned trips, unsigned lanes = 0) {
  return {.lanes = lanes, .coarsening = factors, .group = group, .stagedTrips = trips};
}

TEST(Staging, ALayerWithBordersInEveryDimension) {
  Variants variants(R"(KERNEL {
    uint total = 0;
    for (int c = 0; c < count; c++)
      for (int d = -1; d <= 1; d++)
        if (X + d >= 0 && X + d < width && Y + d >= 0 && Y + d < height && Z + d >= 0 && Z + d < 33)
          total = total * 3 + in[(c * height + Y + d) * width + X + d] * in[(Z * count + c) * 3 + d + 1];
    out[ITEM] = total;
  })",
                    {.global = {37, 35, 33}, .offset = {2, 0, 1}, .width = 37, .height = 35, .count = 43});
  for (unsigned lanes : {0, 2}) {
    variants.expectCandidateAgrees(Nvidia, staged({4, 1, 3}, {4, 2, 2}, 8, lanes));
    EXPECT_EQ(variants.applied.stagedTrips, 8U);
  }
}

TEST(Staging, WorkItemsOfTheLastBlockUpdateOnlyOnce) {
  Variants variants(R"(KERNEL {
    uint total = out[ITEM];
    for (int k = 0; k < count; k++)
      total += in[Y * count + k] * in[k * width + X];
    out[ITEM] = total;
    atomic_add(twin + X % 5, total);
  })",
                    {.global = {45, 23, 1}, .width = 45, .count = 203});
  passes::Candidate candidate = staged({8, 2, 1}, {4, 4, 1}, 16);
  for (unsigned words : {0, 64}) {
    candidate.summedWords = words;
    variants.expectCandidateAgrees(Nvidia, candidate);
    EXPECT_EQ(variants.applied.stagedTrips, 16U);
  }
}

TEST(Staging, AWorkItemThatItsOwnResultsSteerIsNotRunTwice) {
  Variants variants(R"(KERNEL {
    uint total = in[out[ITEM] % 1000];
    for (int k = 0; k < count; k++)
      total += in[k] * in[k * width + X];
    out[ITEM] = total;
  })",
                    {.global = {48, 1, 1}, .width = 48, .count = 203});
  variants.expectCandidateAgrees(Nvidia, staged({1, 1, 1}, {32, 1, 1}, 8));
  EXPECT_EQ(variants.applied.stagedTrips, 0U);
  variants.expectCandidateAgrees(Nvidia, staged({1, 1, 1}, {16, 1, 1}, 8));
  EXPECT_EQ(variants.applied.stagedTrips, 8U);
}

TEST(Staging, ASmallArrayWithVaryingIndices) {
  Variants variants(R"(KERNEL {
    ushort sorted[6];
    for (int i = 0; i < 6; i++) {
      int at = i;
      for (; at > 0 && sorted[at - 1] > (ushort)in[SLOT + i]; at--)
        sorted[at] = sorted[at - 1];
      sorted[at] = in[SLOT + i];
    }
    out[ITEM] = sorted[sorted[0] % 6] << 16 | sorted[5 - X % 2];
  })",
                    {.global = {300, 1, 1}});
  variants.expectSpecialisedAgrees(Nvidia);
}

} // namespace
} // namespace krn::test
