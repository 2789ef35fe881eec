// The parts of a vectorised kernel that run better one work-item at a time.
#pragma once

#include "driver/cpu/plan.h"
#include "driver/cpu/vectoriser/shapes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>

namespace krn::driver::cpu {

/// Moves each of these loops into a function of its own. The widener calls it lane by lane, and the caller then inlines
/// it again.
std::vector<llvm::Function *> outlineLoops(llvm::ArrayRef<const llvm::Loop *> loops);

/// A scalar copy of a kernel, for the few vectors at the edges of its data, so that the vector code needs no mask for
/// partial vectors. In a stencil the tests of all likely strides move to the start too, and none needs a slow way.
class ScalarEdges {
public:
  static bool isPossible(llvm::Function &kernel, const VectorPlan &plan);
  /// Whether enough accesses would gain from assuming their strides.
  static bool wouldPay(llvm::Function &kernel, const Shapes &shapes);

  /// Copies the kernel, which is still scalar.
  explicit ScalarEdges(llvm::Function &kernel);
  /// Whether the vector code may take `condition` for granted, where it runs `block`.
  bool assume(llvm::Value *condition, llvm::BasicBlock &block);
  /// Adds the tests and the copy to the kernel, which has been widened.
  void attach(const VectorPlan &plan);

private:
  llvm::Function &kernel_, *copy_;
  llvm::SetVector<std::pair<llvm::BasicBlock *, llvm::Value *>> assumed_;
  llvm::DenseMap<const llvm::Value *, bool> isFixed_;
};

} // namespace krn::driver::cpu
