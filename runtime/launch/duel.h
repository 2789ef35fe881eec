// Which of two variants is faster, judged from the program's own launches. No launch runs twice, so the two take turns.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace krn::runtime {

class Duel {
public:
  enum Side : uint8_t { Holder, Rival };

  /// Who runs the next launch.
  Side next();
  void record(Side side, double seconds) { times_[side].push_back(seconds); }
  /// Nothing until the launches have shown it. The holder stays unless the rival wins clearly.
  std::optional<Side> winner() const;
  /// The rival's time as a share of the holder's. Both must have run.
  double ratio() const;
  /// How much longer the launches so far have taken than they would have with the holder alone.
  double secondsLost() const;

private:
  double median(Side side) const;

  unsigned turns_ = 0;
  std::array<std::vector<double>, 2> times_;
};

} // namespace krn::runtime
