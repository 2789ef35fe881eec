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
  /// A work-item's share lies `tiles` apart, so that neighbouring lanes keep neighbouring addresses; else side by side.
  bool isInterleaved = false;

  uint64_t edges() const { return size - tiles * factor; }
  uint64_t physicalSize() const { return tiles + edges() + padding; }
  bool isPlain() const { return factor == 1 && edges() == 0 && padding == 0; }
};

struct Layout {
  /// The axes divide the group, whose number stays as it is, and not the whole grid. There are no edges or padding.
  bool isWithinGroup = false;
  std::array<Axis, 3> axes;
  unsigned laneDimension = 0;         ///< Changes places with dimension 0.
  std::optional<ir::Size3> groupSize; ///< Physical, but by logical dimension.
  bool hasBands = false;

  /// Also pads the axes to whole groups.
  void setGroupSize(ir::Size3 size);
};

/// A launch while its kernel is being specialised.
struct Launch {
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
void trimGrid(Launch &launch);
/// Splits a dimension in two where the kernel divides its id by a constant.
void unflattenGrid(Launch &launch);
/// The ids of a dimension that are far enough from both ends for the kernel's tests and clamps to ignore the ends.
Range findInterior(const Launch &launch, unsigned dimension);

/// The kernel must have no calls, and work-items that can be merged. Both may change its form but not its meaning.
Layout planGrid(const Launch &launch, const std::optional<ir::Size3> &forced);
Layout planGroup(const Launch &launch, const std::optional<ir::Size3> &forced);

/// Gives the layout groups that suit `cutLoopsIntoBands`, if the kernel would gain by that.
void planBands(const Launch &launch, Layout &layout);
void cutLoopsIntoBands(ir::Function &kernel);

/// Rewrites the kernel and the grid. A plan rests on a model of the kernel, and the kernel itself may yet refuse to be
/// merged: then this returns false, and leaves the two half done.
[[nodiscard]] bool applyLayout(Launch &launch, const Layout &layout);

} // namespace krn::passes
