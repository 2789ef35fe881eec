// What must be repeated when several work-items that differ in one id are merged into one.
//
// A value is *per copy* if it depends on that id, and otherwise *shared*: the merged work-item computes it once. That
// holds for loads too, since work-items that see different values at one address are in a race. A branch on a shared
// condition stays one branch, which is how loops get fused. A branch on a per-copy condition lies in a *region*, with
// one way in and one way out, that the copies run in turn.
#pragma once

#include "ir/dominators.h"

namespace krn::passes {

/// Leaves the function with one `return`, as Replication needs, and gives that.
ir::Instruction *unifyExits(ir::Function &function);

class Replication {
public:
  /// The terminator of `before`, and `blocks`, up to the edges into `after`.
  struct Region {
    ir::Block *before, *after;
    std::vector<ir::Block *> blocks;
  };

  /// `ids` are the values in which the copies differ.
  Replication(const ir::Function &function, llvm::ArrayRef<ir::Value *> ids);

  bool isPerCopy(const ir::Value *value) const { return value->isLocal() && isPerCopy_[value->id()]; }
  bool isInRegion(const ir::Block *block) const { return isInRegion_[block->id()]; }
  /// None overlaps another.
  llvm::ArrayRef<Region> regions() const { return regions_; }
  /// When not null, the copies cannot be merged: this barrier lies in a region, or no region fits this branch.
  const ir::Instruction *obstacle() const { return obstacle_; }

private:
  void findPostDominators(const ir::Function &function);
  ir::Block *commonPostDominator(ir::Block *a, ir::Block *b) const;
  void mark(ir::Value *value);
  void enclose(ir::Block *block);
  bool grow(Region &region, const ir::Block *inner) const;

  ir::Dominators dominators_;
  std::vector<ir::Block *> postDominator_;
  std::vector<unsigned> exitDistance_; // position in a reverse post-order of the reversed graph, from 1
  std::vector<bool> isPerCopy_, isInRegion_;
  std::vector<ir::Value *> pending_;
  std::vector<Region> regions_;
  const ir::Instruction *obstacle_ = nullptr;
};

/// Makes the function do the work of `factor` calls: for `neighbours` ids from `id` on, then for as many that start
/// `runs` such runs later, and so on. Returns false if Replication finds an obstacle.
[[nodiscard]] bool coarsen(ir::Function &function, ir::Parameter *id, uint64_t factor, uint64_t neighbours,
                           uint64_t runs = 0);

} // namespace krn::passes
