// Control flow that has gone wrong before: when work-items are merged, or in NVIDIA's assembler, which needs help to
// make the threads of a warp meet again.
#include "variants.h"

#include <gtest/gtest.h>

namespace krn::test {
namespace {

const Shape Groups{.global = {12, 12, 1}, .group = ir::Size3{4, 6, 1}, .width = 12, .count = 3};

/// Runs `statements`, and then passes `a` on through local memory, which needs the whole group at a barrier.
Variants beforeABarrier(const std::string &statements) {
  return {R"(KERNEL {
    local uint shared[24];
    uint id = get_local_id(1) * 4 + get_local_id(0), a = in[ITEM], b = 1;
    )" + statements +
              R"(
    shared[id] = a;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[SLOT] = shared[23 - id] + b;
  })",
          Groups};
}

void expectEveryFormAgrees(Variants variants) {
  variants.expectOptimisedAgrees();
  variants.expectSpecialisedAgrees(Nvidia);
  variants.expectSpecialisedAgrees(Other, ir::Size3{2, 2, 1});
}

constexpr const char *LoopWithTwoEntries = R"(
    int n = 0;
    if (a & 1)
      goto middle;
  top:
    a += in[a % 512];
  middle:
    b ^= a;
    if (++n < 3)
      goto top;)";

TEST(TangledPaths, MergingThatFailsLateIsGivenUp) {
  EXPECT_EQ(beforeABarrier(LoopWithTwoEntries).expectSpecialisedAgrees(Other, ir::Size3{2, 2, 1}),
            (ir::Size3{1, 1, 1}));
}

TEST(TangledPaths, WarpsMeetAfterALoopWithTwoEntries) { expectEveryFormAgrees(beforeABarrier(LoopWithTwoEntries)); }

TEST(TangledPaths, WarpsMeetAfterAJoinThatOnePathBypasses) {
  expectEveryFormAgrees(beforeABarrier(R"(
    switch (a % 5) {
    case 0: twin[SLOT] = a;
    case 1:
      if (a & 64)
        goto past;
      b += in[a % 512];
    case 3: break;
    default: twin[SLOT + 1] = b;
    }
    twin[SLOT + 2] += a;
  past:;)"));
}

// Each level needs a convergence register, of which there are 16.
TEST(TangledPaths, WarpsMeetAfterDeeplyNestedDivergence) {
  std::string nest = "twin[SLOT] += a;";
  for (int level = 0; level < 20; ++level)
    nest.insert(0, "for (uint n = 0; n <= (in[X + " + std::to_string(level) + "] % 8 == 0); n++) { ")
        .append(" b += a++; }");
  expectEveryFormAgrees(beforeABarrier(nest));
}

} // namespace
} // namespace krn::test
