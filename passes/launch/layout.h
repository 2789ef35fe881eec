// How the work-items that the caller asked for, the *logical* ones, are laid out on those that are launched.
#pragma once

#include "passes/analysis/ranges.h"
#include "passes/launch/specialise.h"

namespace krn::passes {

/// One logical dimension. Positions count from the launch's offset, or within the group.
///
///     logical     | edge |      tiles * factor      | edge |
///                 0    first                              size
///     physical    |   tiles   | edges | padding |
///
/// An edge is what the factor leaves over, and any border at which the kernel's tests go the other way. There each
/// work-item runs the kernel as it was.
struct Axis {
  uint64_t size = 1, first = 0, tiles = 1, factor = 1;
  uint64_t padding = 0;
  /// Whether the logical work-items that are merged lie `tiles` apart, so that neighbouring lanes keep neighbouring
  /// addresses. Otherwise they are neighbours themselves.
  bool isInterleaved = false;

  uint64_t edges() const { return size - tiles * factor; }
  uint64_t physicalSize() const { return tiles + edges() + padding; }
  bool isPlain() const { return factor == 1 && edges() == 0 && padding == 0; }
};

struct GridLayout {
  /// The axes describe one group and not the whole grid. The number of groups stays, and there are no edges or padding.
  bool isWithinGroup = false;
  std::array<Axis, 3> axes;
  unsigned laneDimension = 0;         ///< Changes places with dimension 0.
  std::optional<ir::Size3> groupSize; ///< Of the launched work-items, before any dimensions change places.
  unsigned bandTrips = 0;             ///< 0 if loops do not run in bands.
  bool hasLongRows = false;           ///< See support/driver_hints.h.

  /// Also pads the axes to whole groups.
  void setGroupSize(ir::Size3 size);
};

/// A launch while its kernel is being specialised.
struct LaunchContext {
  ir::Function &kernel;
  const DeviceFacts &device;
  Grid grid;
  std::vector<Remark> &remarks;

  IdRanges ids() const;
  void remark(std::string text, ir::Location location = {}) const;
};

/// The kernel's `query` instructions for one dimension.
llvm::SmallVector<ir::Value *> queriesOf(const ir::Function &function, ir::Op query, unsigned dimension);

uint64_t privateBytesOf(const ir::Function &kernel);

/// Shrinks the grid where its last work-items would only find that they have nothing to do.
void trimGrid(LaunchContext &launch);
/// Splits a dimension in two where the kernel divides its id by a constant.
void unflattenGrid(LaunchContext &launch);
/// The ids of a dimension that are far enough from both ends for the kernel's tests and clamps to ignore the ends.
Range findInterior(const LaunchContext &launch, unsigned dimension);

struct Plan {
  std::vector<Candidate> ranking; ///< The one that is laid out, and then those that might be faster.
  GridLayout layout;
};

/// The kernel must have no calls, and work-items that can be merged. Both may change its form but not its meaning.
Plan planGrid(const LaunchContext &launch, const Candidate &wanted);
Plan planGroup(const LaunchContext &launch, const Candidate &wanted);

/// Rewrites the kernel and the grid. A plan rests on a model of the kernel, and the kernel itself may yet refuse to be
/// merged: then this returns false, and leaves the two half done.
[[nodiscard]] bool applyLayout(LaunchContext &launch, const GridLayout &layout);

} // namespace krn::passes
