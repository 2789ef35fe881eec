// The dominator tree of a function, as it was when the tree was built.
#pragma once

#include "ir/function.h"

namespace krn::ir {

class Dominators {
public:
  explicit Dominators(const Function &function);

  /// The reachable blocks in reverse post-order.
  llvm::ArrayRef<Block *> order() const { return order_; }
  bool isReachable(const Block *block) const { return block->id() < nodes_.size() && nodes_[block->id()].leave != 0; }
  /// The immediate dominator; null for the entry.
  Block *parent(const Block *block) const { return nodes_[block->id()].parent; }
  /// In reverse post-order.
  llvm::ArrayRef<Block *> children(const Block *block) const { return nodes_[block->id()].children; }
  /// In constant time, for reachable blocks. A block dominates itself.
  bool dominates(const Block *above, const Block *below) const {
    const Node &a = nodes_[above->id()], &b = nodes_[below->id()];
    return a.enter <= b.enter && b.leave <= a.leave;
  }

private:
  struct Node {
    Block *parent = nullptr;
    llvm::SmallVector<Block *, 2> children;
    unsigned enter = 0, leave = 0; // when a walk of the tree enters and leaves it
  };
  void numberTree();

  std::vector<Block *> order_;
  std::vector<Node> nodes_;
};

} // namespace krn::ir
