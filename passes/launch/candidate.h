// One way to run a launch, as a plain value. All candidates give the same bits, and show the kernel the same groups.
#pragma once

#include "ir/function.h"

namespace krn::passes {

/// What is left out is chosen by estimate. What is not legal for the kernel is ignored, with a remark.
struct Candidate {
  /// With a coarsening but no lanes, the dimensions are the caller's. Otherwise a flattened one may first be split.
  std::optional<unsigned> lanes;       ///< The dimension whose neighbours run in neighbouring lanes.
  std::optional<ir::Size3> coarsening; ///< How many work-items to merge along each of the launch's dimensions.
  std::optional<unsigned> bandTrips;   ///< Of the bands in which a CPU runs long loops; 0 for none.
  unsigned width = 0;                  ///< The work-items in one vector of a CPU.

  bool operator==(const Candidate &) const = default;
  /// Such as "lanes along dimension 1, merged 4x1x1, bands of 32". It differs whenever the candidates do.
  std::string describe() const;
};

} // namespace krn::passes
