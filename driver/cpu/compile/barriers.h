// Running a group's vectors in turn, from barrier to barrier.
#pragma once

#include "driver/cpu/abi.h"

#include <vector>

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace krn::driver::cpu {

/// Code that is entered only at `first` and left only at `last`. Neither has a phi, and no value defined between them
/// is used elsewhere.
struct Span {
  llvm::BasicBlock *first, *last;
};

struct Sweeps {
  Span group;                ///< All the code of one group.
  std::vector<Span> vectors; ///< The parts of that which are to be repeated for each of its vectors.
  bool isConvergent = true;  ///< Whether all vectors are known to meet at the same barriers.
};

/// Removes the barriers and yields of a kernel that has one `ret`, and adds what crosses them to the layout's context.
Sweeps splitAtBarriers(llvm::Function &kernel, EntryLayout &layout);

} // namespace krn::driver::cpu
