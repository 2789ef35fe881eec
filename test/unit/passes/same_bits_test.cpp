// Kernels of the kinds that specialisation changes most, with odd sizes, offsets and overlapping buffers.
#include "variants.h"

#include <gtest/gtest.h>

namespace krn::test {
namespace {

using ir::Size3;
constexpr Size3 Unmerged{1, 1, 1};

constexpr const char *Product = R"(KERNEL {
  uint row = get_global_id(0), column = get_global_id(1);
  if (row >= height || column >= width)
    return;
  float total = 0;
  for (uint k = 0; k < count; k++)
    total += (float)(in[row * count + k] >> 12) * (1.0f / (in[k * width + column] | 1));
  out[row * width + column] = as_uint(total);
})";

TEST(SameBits, ProductWithAGuard) {
  Variants variants(Product, {.global = {48, 48, 1}, .width = 37, .height = 43, .count = 101});
  EXPECT_GT(variants.expectSpecialisedAgrees(Cpu)[0], 1U);
  EXPECT_NE(variants.expectSpecialisedAgrees(Nvidia), Unmerged);
  EXPECT_EQ(variants.expectSpecialisedAgrees(Other, Size3{3, 5, 1}), (Size3{3, 5, 1}));
}

TEST(SameBits, ProductWithAnOffset) {
  Variants variants(Product, {.global = {31, 32, 1}, .offset = {3, 5, 0}, .width = 40, .height = 40, .count = 64});
  EXPECT_NE(variants.expectSpecialisedAgrees(Nvidia), Unmerged);
}

TEST(SameBits, GlobalIdsThatAreWorkedOutFromTheGroup) {
  for (Size3 group : {Size3{4, 3, 1}, Size3{1, 36, 1}})
    for (const char *more : {"0", "get_local_id(1)"}) {
      Variants variants(std::string(R"(KERNEL {
        int x = 2 + get_group_id(0) * get_local_size(0) + get_local_id(0);
        size_t y = get_local_id(1) + (int)get_group_id(1) * (int)get_local_size(1);
        uint total = )") + more +
                            R"(;
        for (int k = 0; k < count; k++)
          total = total * 3 + in[y * count + k] * in[k * 600 + x];
        out[SLOT] = total;
      })",
                        {.global = {40, 36, 1}, .offset = {3, 5, 0}, .group = group, .count = 50});
      variants.expectSpecialisedAgrees(Cpu);
      variants.expectSpecialisedAgrees(Nvidia);
    }
}

TEST(SameBits, ProductInBands) {
  for (int count : {128, 139}) {
    Variants variants(R"(KERNEL {
      uint total = 0;
      for (int k = 0; k < count; k++)
        total = total * 3 + in[Y * count + k] * in[k * 600 + X];
      out[ITEM] = total;
    })",
                      {.global = {70, 39, 1}, .count = count});
    EXPECT_EQ(variants.expectSpecialisedAgrees(Cpu)[1], 4U);
  }
}

TEST(SameBits, BandsOfALoopWithBranchesAndUnevenTrips) {
  Variants variants(R"(KERNEL {
    uint total = 0;
    for (int at = X; at < count; at += 70)
      if (X % 7 != 3)
        total = total * 3 + in[at] * (Y + 1);
    out[ITEM] = total;
  })",
                    {.global = {70, 39, 1}, .count = 9000});
  for (unsigned lanes : {0, 1})
    for (unsigned trips : {2, 7, 32})
      variants.expectCandidateAgrees(Cpu, {.lanes = lanes, .coarsening = {{1, 2, 1}}, .bandTrips = trips});
}

TEST(SameBits, ClampedStencil) {
  Variants variants(R"(KERNEL {
    uint total = 0;
    for (int dy = -count; dy <= count; dy++)
      for (int dx = -count; dx <= count; dx++)
        total = total * 3 + in[clamp(Y + dy, 0, height - 1) * width + min(max(X + dx, 0), width - 1)];
    out[Y * width + X] = total;
  })",
                    {.global = {72, 53, 1}, .width = 72, .height = 53, .count = 1});
  variants.expectSpecialisedAgrees(Cpu);
  EXPECT_EQ(variants.expectSpecialisedAgrees(Cpu, Size3{1, 4, 1})[1], 4U);
  variants.expectSpecialisedAgrees(Nvidia);
  EXPECT_EQ(variants.expectSpecialisedAgrees(Nvidia, Size3{8, 2, 1}), (Size3{8, 2, 1}));
}

TEST(SameBits, StencilThatSkipsItsBorder) {
  Variants variants(R"(KERNEL {
    int at = (Z * height + Y) * width + X;
    if (X == 0 || X == width - 1 || Y < 1 || Y > height - 2 || Z == 0 || Z + 1 == count)
      out[at] = 7;
    else
      out[at] = in[at - 1] + 2 * in[at + 1] + 3 * in[at - width] + 5 * in[at + width] + in[at + width * height];
  })",
                    {.global = {35, 19, 18}, .width = 35, .height = 19, .count = 18, .isMisaligned = true});
  EXPECT_EQ(variants.expectSpecialisedAgrees(Other, Size3{2, 3, 2}), (Size3{2, 3, 2}));
}

TEST(SameBits, FlatIndexOnATorus) {
  Variants variants(R"(KERNEL {
    if (X >= width * height)
      return;
    int y = X / width, x = X - y * width;
    uint total = X % 3 + X / (2 * width);
    for (int j = -1; j <= 1; j++)
      for (int i = -1; i <= 1; i++)
        total = total * 3 + in[(y + j + height) % height * width + (x + i + width) % width];
    out[X] = total;
  })",
                    {.global = {2600, 1, 1}, .width = 40, .height = 64});
  variants.expectSpecialisedAgrees(Cpu);
  EXPECT_EQ(variants.expectCandidateAgrees(Cpu, {.lanes = 0, .coarsening = {{1, 4, 1}}})[1], 4U);
  EXPECT_GT(variants.expectSpecialisedAgrees(Nvidia)[1], 1U);
}

TEST(SameBits, AccumulationInMemory) {
  for (bool isOverlapping : {false, true}) {
    Variants variants(R"(KERNEL {
      for (int i = 0; i < count; i++) {
        out[SLOT] += in[i] ^ twin[SLOT];
        if (in[i + X] < twin[SLOT + 1])
          twin[SLOT + 1] = in[i + X];
      }
    })",
                      {.global = {1009, 1, 1}, .count = 300, .isOverlapping = isOverlapping});
    variants.expectSpecialisedAgrees(Other);
    EXPECT_EQ(variants.expectSpecialisedAgrees(Nvidia, Size3{4, 1, 1})[0], 4U);
  }
}

TEST(SameBits, TilesInLocalMemory) {
  Variants variants(R"(KERNEL {
    local uint left[8][8], right[8][8];
    int x = get_local_id(0), y = get_local_id(1);
    uint total = get_group_id(1) + get_local_size(1) + get_num_groups(0) + get_global_id(1);
    for (int base = 0; base < count; base += 8) {
      left[y][x] = in[Y * count + base + x];
      right[y][x] = in[(base + y) * width + X];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int k = 0; k < 8; k++)
        total += left[y][k] * right[k][x];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[ITEM] = total;
  })",
                    {.global = {24, 16, 1}, .offset = {1, 9, 0}, .group = Size3{8, 8, 1}, .width = 24, .count = 200});
  variants.expectSpecialisedAgrees(Nvidia);
  variants.expectCandidateAgrees(Nvidia, {.coarsening = {{2, 1, 1}}, .mergedGroups = {{3, 2, 1}}});
  EXPECT_EQ(variants.applied.mergedGroups, (Size3{3, 2, 1}));
  EXPECT_EQ(variants.expectSpecialisedAgrees(Cpu, Size3{2, 8, 1}), (Size3{2, 8, 1}));
}

TEST(SameBits, TreeThroughGlobalMemory) {
  Variants variants(R"(KERNEL {
    uint id = get_local_id(0);
    out[X] = in[X];
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
      barrier(CLK_GLOBAL_MEM_FENCE);
      if (id < stride)
        out[X] += 3 * out[X + stride];
    }
    atomic_add(&twin[get_group_id(0)], 1);
  })",
                    {.global = {192, 1, 1}, .group = Size3{64, 1, 1}});
  variants.expectOptimisedAgrees();
  EXPECT_EQ(variants.expectSpecialisedAgrees(Nvidia, Size3{4, 1, 1})[0], 4U);
}

TEST(SameBits, BarrierUnderATestOfTheIdIsNotMerged) {
  Variants variants(R"(KERNEL {
    local uint shared[16];
    int id = get_local_id(0);
    shared[id] = in[X + id * id % 2];
    if (in[X] != in[X + 1]) {
      barrier(CLK_LOCAL_MEM_FENCE);
      out[X] = shared[15 - id];
    }
  })",
                    {.global = {32, 1, 1}, .group = Size3{16, 1, 1}});
  EXPECT_EQ(variants.expectSpecialisedAgrees(Cpu, Size3{2, 1, 1}), Unmerged);
}

} // namespace
} // namespace krn::test
