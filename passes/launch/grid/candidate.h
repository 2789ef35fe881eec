// One way to run a launch, as a plain value. All candidates give the same bits, and show the kernel the same groups.
#pragma once

#include "ir/function.h"

namespace krn::passes {

/// What is left out is chosen by estimate. What is not legal for the kernel is ignored, with a remark.
struct Candidate {
  /// Whether loads from local memory compute what was stored there instead, so that the barriers can go.
  std::optional<bool> forwards;
  /// With a coarsening but no lanes, the dimensions are the caller's. Otherwise a flattened one may first be split.
  std::optional<unsigned> lanes;       ///< The dimension whose neighbours run in neighbouring lanes.
  std::optional<ir::Size3> coarsening; ///< How many work-items to merge along each of the launch's dimensions.
  std::optional<unsigned> bandTrips;   ///< Of the bands in which a CPU runs long loops; 0 for none.
  std::optional<unsigned> block;       ///< Of the lanes, on a CPU: as Axis::block.
  /// The work-items in one vector of a CPU. Where the layout only suits narrow vectors, the driver chooses among those.
  unsigned width = 0;

  // The rest is for GPUs, though a CPU stages too, in groups of its own choice. It gets the others only on request.
  std::optional<ir::Size3> group;        ///< The merged work-items in a group, if the kernel cannot observe that.
  std::optional<ir::Size3> mergedGroups; ///< How many groups to merge, if it can.
  /// The trips of a loop whose accesses a group stages in local memory at a time. With 1 it stages those outside loops
  /// instead, and with 0 nothing.
  std::optional<unsigned> stagedTrips;
  std::optional<unsigned> batchTrips;  ///< The trips of a loop whose loads are started together; 0 leaves it as it is.
  std::optional<unsigned> summedWords; ///< How many words of a buffer get their atomics summed by each group.
  std::optional<unsigned> registers;   ///< For a work-item on NVIDIA's GPUs; 0 leaves that to the assembler.

  bool operator==(const Candidate &) const = default;
  /// Such as "lanes along dimension 1, merged 4x1x1, bands of 32". It differs whenever the candidates do.
  std::string describe() const;
  /// For people: the same, but silent on what a GPU could do and this does not.
  std::string summarise() const;
};

/// Such as "4x1x1".
std::string textOf(const ir::Size3 &size);

} // namespace krn::passes
