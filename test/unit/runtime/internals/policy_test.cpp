// Which launches earn a variant. Nothing is compiled or timed here.

#include "runtime/launch/policy.h"

#include <gtest/gtest.h>

#include <set>

using namespace krn;
using namespace krn::runtime;

namespace {

/// A kernel of 100 instructions, on a device that runs 32 million in a millisecond.
class Earning : public testing::Test {
protected:
  const Policy::Case *launch(uint64_t items, int step = 0, Occasion occasion = Occasion::Launch) {
    const Operand argument{.kind = Argument::Kind::Value, .bytes = sizeof step, .address = &step};
    const Policy::Case *chosen = policy_.decide({items}, {&argument, 1}, occasion);
    if (chosen)
      variants.insert(chosen);
    return chosen;
  }

  static constexpr uint64_t Millisecond = 320'000;
  std::set<const Policy::Case *> variants;

private:
  KernelInfo kernel_{.parameters = std::vector<ParameterInfo>(1)};
  passes::KernelSummary summary_ = [] {
    passes::KernelSummary summary{.parameters = {{.isWorthFixing = true}}};
    summary.instructions = 100;
    return summary;
  }();
  Policy policy_{kernel_, summary_, Specialise::Auto, {.computeUnits = 2, .simdWidth = 8}};
};

TEST_F(Earning, ShortLaunchesOfManyShapesCompileNothing) {
  for (int round = 0; round < 20; ++round)
    for (uint64_t shape = 1; shape <= 12; ++shape)
      launch(shape * 1000);
  EXPECT_TRUE(variants.empty());
}

TEST_F(Earning, AShortLaunchThatKeepsComingGetsOneVariant) {
  for (int round = 0; round < 20'000; ++round)
    launch(8);
  EXPECT_EQ(variants.size(), 1U);
}

TEST_F(Earning, WhatIsHotGetsAllItsFactsHoweverLate) {
  for (int size = 1; size < 200; ++size)
    launch(size, size);
  const Policy::Case *chosen = nullptr;
  for (int round = 0; round < 20; ++round)
    chosen = launch(Millisecond, 512);
  ASSERT_NE(chosen, nullptr);
  EXPECT_EQ(chosen->facts.globalSize, (ir::Size3{Millisecond, 1, 1}));
  EXPECT_EQ(chosen->facts.arguments[0].value, 512U);
}

TEST_F(Earning, AStepCounterIsLeftOpen) {
  const Policy::Case *chosen = nullptr;
  for (int step = 0; step < 1000; ++step)
    chosen = launch(100 * Millisecond, step);
  EXPECT_EQ(variants.size(), 4U);
  EXPECT_FALSE(chosen->facts.arguments[0].value);
}

TEST_F(Earning, ChangingLaunchesCompileEverLess) {
  for (int step = 0; step < 1000; ++step)
    for (int again = 0; again < 4; ++again)
      launch(10 * Millisecond, step);
  EXPECT_LE(variants.size(), 8U);
}

TEST_F(Earning, StopsAtTheCapAndKeepsWhatItHas) {
  for (uint64_t size = 1; size <= 100; ++size)
    for (int again = 0; again < 2; ++again)
      launch(size, 0, Occasion::Pressing);
  EXPECT_EQ(variants.size(), 48U);
  EXPECT_EQ(launch(100, 0, Occasion::Pressing), nullptr);
  EXPECT_NE(launch(1), nullptr);
}

TEST_F(Earning, AtTheCapWhatIsHotTakesThePlaceOfWhatIsCold) {
  for (uint64_t size = 1; size <= 100; ++size)
    for (int again = 0; again < 2; ++again)
      launch(size, 0, Occasion::Pressing);
  EXPECT_NE(launch(1), nullptr);
  const Policy::Case *hot = nullptr;
  for (int round = 0; round < 400; ++round)
    hot = launch(10 * Millisecond);
  EXPECT_NE(hot, nullptr);
  EXPECT_NE(launch(1), nullptr);
  EXPECT_EQ(launch(2), nullptr);
}

} // namespace
