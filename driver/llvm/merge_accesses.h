// Merges the loads, or the stores, that a work-item makes of neighbouring elements within a block.
//
//   r = p[3*i]; g = p[3*i+1]; b = p[3*i+2];      becomes      (r, g, b) = vload3(i, p);
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace krn::driver {

struct MergeRules {
  /// How many elements of `elementBytes` a merged access may have if it starts with `access`.
  llvm::function_ref<uint64_t(llvm::Instruction &access, uint64_t elementBytes)> mostElements;
  bool allowsThree; ///< Or exactly the most elements. Other numbers are powers of two.
};

void mergeAccesses(llvm::Function &function, const MergeRules &rules);

} // namespace krn::driver
