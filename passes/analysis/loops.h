// Natural loops and their nesting. A cycle with two entries is no loop: its blocks are ordinary ones.
#pragma once

#include "ir/dominators.h"

#include <deque>

namespace krn::passes {

struct Loop {
  ir::Block *header = nullptr;
  ir::Block *preheader = nullptr; ///< The only way in, if there is one and it leads nowhere else.
  ir::Block *latch = nullptr;     ///< The only way back to the header, if there is one.
  Loop *parent = nullptr;
  unsigned depth = 1;
  bool isInnermost = true;
  std::vector<ir::Block *> blocks; ///< In reverse post-order, with those of inner loops.
};

/// The loops of a function as it was when this was built. A block added since is in no loop.
class Loops {
public:
  explicit Loops(const ir::Function &function);
  Loops(const Loops &) = delete;
  Loops(Loops &&) = default; // NOLINT(performance-noexcept-move-constructor): moving a deque allocates

  const ir::Dominators &dominators() const { return dominators_; }
  /// Each loop before those around it.
  const std::deque<Loop> &all() const { return loops_; }
  /// The innermost loop around the block, or null.
  const Loop *of(const ir::Block *block) const { return block->id() < loopOf_.size() ? loopOf_[block->id()] : nullptr; }
  unsigned depth(const ir::Block *block) const { return of(block) ? of(block)->depth : 0; }
  bool contains(const Loop &loop, const ir::Block *block) const;
  bool isInvariant(const Loop &loop, const ir::Value *value) const;
  /// The loop's blocks that have a successor outside it.
  llvm::SmallVector<ir::Block *> exitingBlocks(const Loop &loop) const;

private:
  void discover(ir::Block *header);

  ir::Dominators dominators_;
  std::deque<Loop> loops_;
  std::vector<Loop *> loopOf_;
};

/// The reachable blocks, each followed at once by all that it dominates.
std::vector<ir::Block *> dominatorPreOrder(const ir::Dominators &dominators);

} // namespace krn::passes
