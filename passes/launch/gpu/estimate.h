// How long a launch takes on a GPU under each candidate.
#pragma once

#include "passes/launch/gpu/registers.h"
#include "passes/launch/staging/tiles.h"

namespace krn::passes {

/// How many of the work-items that a lane merges should be neighbours, so that its accesses become wide.
uint64_t neighboursInLane(const KernelModel &model, unsigned lanes, uint64_t factor);

class GpuEstimate {
public:
  explicit GpuEstimate(const KernelModel &model);

  struct Verdict {
    double cycles = 0;
    double instructions = 0; ///< Of the code.
    unsigned registers = 0;  ///< What a work-item can have without costing a group its place; 0 if that is few.
  };
  /// The candidate leaves nothing open but its registers. It has a tiling if it stages.
  Verdict of(const Candidate &candidate, const Tiling *tiling);

  /// Whether a loop goes where its data leads, so that nothing can be said of its groups.
  bool isGuessing() const;
  /// Whether some loop could run in batches of so many trips.
  bool canBatch(uint64_t trips) const;

private:
  struct Shape;
  /// Of one warp of merged work-items.
  struct Cost {
    double issue = 0;    ///< Instructions.
    double requests = 0; ///< Cycles of the first-level cache, which is also the local memory.
    double farBytes = 0; ///< From the second level.
    double waiting = 0;  ///< Cycles in which the warp has nothing to do.
    double barriers = 0, trips = 0;
    double code = 0, movingCode = 0; ///< Instructions to compile: for a trip, and for moving tiles.
    double registers = 0;            ///< For loads that are under way.
    double waste = 0;                ///< The share of memory's bandwidth that short runs lose.

    void add(const Cost &other, double times);
  };

  Cost ofTrip(const Round &round, const Shape &shape, llvm::ArrayRef<Tile> tiles, unsigned batchTrips) const;
  void addFamily(const Round &round, llvm::ArrayRef<const Round::Access *> family, const Shape &shape, double trips,
                 Cost &cost) const;
  void addTile(const Tile &tile, const Shape &shape, Cost &cost) const;

  const KernelModel &model_;
  const Ranges ranges_;
  const std::vector<Round> rounds_;
  const std::vector<LiveWords> live_;
  std::vector<uint64_t> batchable_; ///< Trips, by round.
  double memoryBytes_ = 0;          ///< That the launch has to move, if each loop finds the caches cold.
};

} // namespace krn::passes
