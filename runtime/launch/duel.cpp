// Times vary with the data and with the machine's load, so each side counts with its median.

#include "runtime/launch/duel.h"

#include <algorithm>
#include <bit>

namespace krn::runtime {
namespace {

constexpr size_t Rounds = 8;       ///< The launches that each side gets.
constexpr size_t FewestRounds = 2; ///< Even of a hopeless rival, since its first launch finds its code cold.
constexpr unsigned MostTurns = 64; ///< In case the launches cannot be timed, and so decide nothing.
constexpr double ClearWin = 0.92, Hopeless = 1.1; ///< The rival's time, as a share of the holder's.

} // namespace

/// The order is the Thue-Morse sequence, which favours neither side if launches alternate between light and heavy, or
/// grow steadily.
Duel::Side Duel::next() { return turns_ < MostTurns && std::popcount(turns_++) % 2 == 0 ? Rival : Holder; }

std::optional<Duel::Side> Duel::winner() const {
  const size_t rounds = std::min(times_[Holder].size(), times_[Rival].size());
  if (rounds >= Rounds)
    return ratio() < ClearWin ? Rival : Holder;
  if (rounds >= FewestRounds && std::ranges::min(times_[Rival]) > Hopeless * median(Holder))
    return Holder;
  return std::nullopt;
}

double Duel::median(Side side) const {
  std::vector<double> times = times_[side];
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

double Duel::ratio() const { return median(Rival) / median(Holder); }

double Duel::secondsLost() const { return std::max(0.0, median(Rival) - median(Holder)) * times_[Rival].size(); }

} // namespace krn::runtime
