// The functions that are too large to inline, vectorised along with their kernel.
//
// The vectoriser works on a copy of each, which all lanes call together. In a copy, a call of `krn.parameter` stands
// for each parameter, and a last one for the caller's mask. Each holds the shape on which all callers agree.
#pragma once

#include "driver/cpu/vectoriser/normalise.h"
#include "driver/cpu/vectoriser/shapes.h"

#include <llvm/IR/Instructions.h>

namespace krn::driver::cpu {

struct Parameter {
  unsigned index = 0;
  Shape shape;
  bool isPrivate = true; ///< Whether every caller passes a pointer into one of the work-item's own variables.

  /// Nothing if `value` is not a parameter.
  static std::optional<Parameter> of(const llvm::Value *value);
};

/// The values that stand for a copy's parameters, in order, and for its mask.
llvm::SmallVector<llvm::CallInst *> parametersOf(llvm::Function &copy);
/// The copy that `value` calls, or null.
llvm::Function *calledCopy(const llvm::Value *value);
/// Whether `pointer` leads into one of the work-item's own variables, before or after they have been spread.
bool isInOwnVariable(const llvm::Value *pointer);

/// Makes the kernel call normalised copies of its functions. Returns the kernel and then the copies, callers first.
std::vector<llvm::Function *> copyCallees(llvm::Function &kernel, ShortVectors vectors, Toolchain &toolchain);

/// Gives the parameters of these functions their shapes, from the first to the last. Each is handed to `finish` once
/// its own are known, which is the last time that it may change.
void passShapes(llvm::ArrayRef<llvm::Function *> functions, llvm::function_ref<void(llvm::Function &)> finish);

} // namespace krn::driver::cpu
