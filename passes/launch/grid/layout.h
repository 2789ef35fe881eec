// How the work-items that the caller asked for, the *logical* ones, are laid out on those that are launched.
#pragma once

#include "ir/builder.h"
#include "passes/analysis/ranges.h"
#include "passes/launch/grid/facts.h"

#include <llvm/Support/MathExtras.h>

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
  /// So many of the logical work-items that are merged are neighbours. The rest lie as far apart as they can, so that
  /// neighbouring lanes keep neighbouring addresses. It divides the factor.
  uint64_t neighbours = 1;
  /// If not 0, the factor is 1 and each group runs this many neighbours, none of them at an edge. The first and the
  /// last group are shifted inwards for that, and repeat some of the others' work. One work-item of a group then runs
  /// an edge.
  uint64_t block = 0;

  uint64_t edges() const { return size - tiles * factor; }
  uint64_t physicalSize() const { return block != 0 ? llvm::alignTo(size, block) : tiles + edges() + padding; }
  bool isPlain() const { return factor == 1 && edges() == 0 && padding == 0 && block == 0; }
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
  llvm::ArrayRef<ArgumentFacts> arguments;
  const DeviceFacts &device;
  Grid grid;
  std::vector<Remark> &remarks;

  IdRanges ids() const;
  void remark(std::string text, ir::Location location = {}) const;
};

/// The kernel's `query` instructions for one dimension.
llvm::SmallVector<ir::Value *> queriesOf(const ir::Function &function, ir::Op query, unsigned dimension);

/// Replaces each such query by an id of 32 bits, which `make` builds in its place.
void replaceQueries(ir::Function &function, ir::Op query, unsigned dimension,
                    llvm::function_ref<ir::Value *(ir::Builder &)> make);

/// A copy of the kernel that is no kernel. It stays in the module until that is pruned.
ir::Function &copyOf(const ir::Function &kernel);
/// Leaves the kernel one empty block, and returns that.
ir::Block *emptyBodyOf(ir::Function &kernel);
/// Calls a copy of the kernel with the kernel's own arguments and some more, and returns from the kernel.
ir::Instruction *callAndReturn(ir::Builder &builder, ir::Function &copy, llvm::ArrayRef<ir::Value *> more);
/// Makes a copy take an id as a further parameter, of 32 bits.
ir::Parameter *takeIdAsParameter(ir::Function &copy, ir::Op query, unsigned dimension);

uint64_t privateBytesOf(const ir::Function &kernel);

/// Returns whether the kernel, which observed its group, no longer does. The grid then has no group size.
bool recoverGlobalIds(LaunchContext &launch);
/// Shrinks the grid where its last work-items would only find that they have nothing to do.
void trimGrid(LaunchContext &launch);
/// Splits a dimension in two where the kernel divides its id by a constant.
void unflattenGrid(LaunchContext &launch);
/// The ids that are far enough from the ends of each dimension for the kernel's tests and clamps to ignore the ends.
IdRanges interiorOf(const LaunchContext &launch);

/// Puts a group's number and a local id in place of a global id, which must be done before groups change.
void spellOutGlobalId(LaunchContext &launch, unsigned dimension);

/// Rewrites the kernel and the grid. A plan rests on a model of the kernel, and the kernel itself may yet refuse to be
/// merged: then this returns false, and leaves the two half done.
[[nodiscard]] bool applyLayout(LaunchContext &launch, const GridLayout &layout);

} // namespace krn::passes
