// How long a work-item takes on a CPU under each candidate.
#pragma once

#include "passes/launch/grid/rounds.h"
#include "passes/launch/staging/tiles.h"

namespace krn::passes {

class CpuEstimate {
public:
  explicit CpuEstimate(const KernelModel &model) : model_(model), rounds_(roundsOf(model)) {}

  /// For one of the caller's work-items, at the width that suits the candidate best. Only the width may be left open.
  double cycles(const Candidate &candidate);
  /// The same for a candidate that stages, at the width that it names.
  double cycles(const Candidate &candidate, const Tiling &tiling);
  /// Whether a row takes less time in blocks of this size. The other estimates leave out what its ends cost.
  bool gainsFromBlocks(const Candidate &candidate, unsigned block);
  /// The work-items whose own vectors fill a register together, if they compute with nothing else; or 1.
  unsigned packedWidth(unsigned lanes) const;
  /// Whether a loop that neighbours could share carries vectors from trip to trip, and has to wait for them.
  bool waitsForOwnVectors(unsigned lanes) const;
  /// The size of the merged kernel.
  double instructions(const Candidate &candidate);
  double instructions(const Candidate &candidate, const Tiling &tiling);

private:
  using Access = Round::Access;
  /// What remains of an access's copies once those of one address have become one, and the cache lines that they add.
  struct Copies {
    double accesses = 0, rows = 0;
  };
  struct Layout {
    unsigned lanes, width, bandTrips;
    ir::Size3 factors;
    llvm::ArrayRef<Tile> tiles; ///< Of the round at hand.
    double copies(Dimensions dimensions) const;
  };

  const std::vector<Copies> &copiesLeft(const ir::Size3 &factors);
  bool keepsRecords(const Layout &layout) const { return model_.launch.device.keepsRecords(layout.width); }
  double registers(const ValueKind &kind, const Layout &layout) const;
  bool isStaged(const Access &access, const Layout &layout) const;
  double ofAccess(const Access &access, const Layout &layout) const;
  bool follows(const Access &access, const Round &round, unsigned lanes) const;
  double ofMisses(const Round &round, const Layout &layout);
  double ofRound(const Round &round, const Layout &layout);
  double ofVector(const Layout &layout);
  double ofStreams(const Layout &layout, double busy);
  double shareLeftByIdleItems(uint64_t factor);

  const KernelModel &model_;
  const std::vector<Round> rounds_;
  std::map<ir::Size3, std::vector<Copies>> copiesLeft_;
  std::optional<double> upperHalfShare_;
};

} // namespace krn::passes
