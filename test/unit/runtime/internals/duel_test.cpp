// Who wins a duel, given the times of the launches.

#include "runtime/launch/duel.h"

#include <gtest/gtest.h>

#include <functional>

using krn::runtime::Duel;

namespace {

struct Outcome {
  Duel::Side winner;
  unsigned launches;
  bool operator==(const Outcome &) const = default;
};

Outcome fight(double rivalShare, const std::function<double(unsigned launch)> &load) {
  Duel duel;
  unsigned launches = 0;
  for (; !duel.winner(); ++launches) {
    const Duel::Side side = duel.next();
    duel.record(side, load(launches) * (side == Duel::Rival ? rivalShare : 1));
  }
  return {*duel.winner(), launches};
}

double steady(unsigned) { return 1; }

TEST(Duel, OnlyAClearWinCounts) {
  EXPECT_EQ(fight(0.8, steady).winner, Duel::Rival);
  EXPECT_EQ(fight(0.97, steady).winner, Duel::Holder);
}

TEST(Duel, AHopelessRivalGetsTwoLaunches) { EXPECT_EQ(fight(1.2, steady), (Outcome{Duel::Holder, 4})); }

TEST(Duel, OneSlowLaunchOfTheHolderDoesNotSaveAHopelessRival) {
  EXPECT_EQ(fight(1.2, [](unsigned launch) { return launch == 1 ? 2 : 1; }), (Outcome{Duel::Holder, 5}));
}

TEST(Duel, AColdStartOrAnInterruptionDecidesNothing) {
  EXPECT_EQ(fight(0.8, [](unsigned launch) { return launch == 0 ? 50 : 1; }).winner, Duel::Rival);
  EXPECT_EQ(fight(1, [](unsigned launch) { return launch == 1 ? 50 : 1; }).winner, Duel::Holder);
}

TEST(Duel, AlternatingOrGrowingWorkFavoursNeither) {
  for (unsigned phase : {0, 1})
    EXPECT_EQ(fight(1, [&](unsigned launch) { return (launch + phase) % 2 ? 1 : 5; }).winner, Duel::Holder);
  EXPECT_EQ(fight(1, [](unsigned launch) { return 1 + launch; }).winner, Duel::Holder);
}

TEST(Duel, LaunchesThatAreNeverTimedGoBackToTheHolder) {
  Duel duel;
  unsigned rivalTurns = 0;
  for (int launch = 0; launch < 1000; ++launch)
    rivalTurns += duel.next() == Duel::Rival;
  EXPECT_EQ(rivalTurns, 32U);
}

} // namespace
