// Changes to the control-flow graph that several passes make. Each keeps phis right.
#pragma once

#include "ir/clone.h"
#include "passes/analysis/loops.h"

namespace krn::passes {

/// Returns the other blocks in reverse post-order.
std::vector<ir::Block *> removeUnreachableBlocks(ir::Function &function);
/// The same without a walk of the graph, which in a large function is the dearest part of many a pass.
void removeUnreachableBlocks(ir::Function &function, const ir::Dominators &dominators);

/// Replaces the block's terminator with a jump to one of its successors.
void jumpInstead(ir::Block *block, ir::Block *target);

/// Turns the edges from `block` to `from` into edges to `to`. Phis are left to the caller.
void retarget(ir::Block *block, const ir::Block *from, ir::Block *to);

/// Routes the edges from `predecessors` to `block` through a new block, which it returns.
ir::Block *splitPredecessors(ir::Block *block, llvm::ArrayRef<ir::Block *> predecessors);

/// Branches before an instruction that is no phi, and joins again at once. Returns the ends of the two paths.
std::pair<ir::Instruction *, ir::Instruction *> branchBefore(ir::Instruction *position, ir::Value *condition);

/// As ir::cloneBlocks within one function, but phis in successors outside `blocks` gain entries for the copies.
void cloneRegion(llvm::ArrayRef<ir::Block *> blocks, ir::CloneMap &map);

/// Makes each value that is defined in `blocks` and used elsewhere travel through a new variable, so that the blocks
/// can be copied. promoteVariables then restores SSA form.
void demoteLiveOuts(llvm::ArrayRef<ir::Block *> blocks, std::vector<ir::Instruction *> &variables);

/// Gives every loop a preheader and a single latch, and returns the loops.
Loops canonicalLoops(ir::Function &function);

/// A copy of an instruction that has no targets and is no phi, placed before `position`.
ir::Instruction *cloneInstruction(const ir::Instruction &original, const ir::CloneMap &map, ir::Instruction *position);

/// Erases the value if it is an unused instruction with no effect, and then its operands likewise.
void eraseIfDead(ir::Value *value);

} // namespace krn::passes
