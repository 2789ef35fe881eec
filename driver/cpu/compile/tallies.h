// Summing atomic updates in each thread. A locked update takes tens of cycles, and far more when cores contend for its
// line. If the kernel never looks at the buffer, nothing can tell when within the launch its updates arrive.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

namespace llvm {
class Argument;
class Function;
} // namespace llvm

namespace krn::driver::cpu {

/// The global buffers that overlap no other. Preparing a kernel with barriers forgets this.
std::vector<const llvm::Argument *> separateBuffers(llvm::Function &kernel);

/// Marks the updates of those buffers that the kernel only ever updates, with one integer operation whose result it
/// does not use. Returns whether there are any.
bool markTallies(llvm::Function &kernel, llvm::ArrayRef<const llvm::Argument *> buffers);

/// Makes the marked updates in a table on the stack, and passes an entry on when its place is needed or the tile ends.
void keepTallies(llvm::Function &entry);

} // namespace krn::driver::cpu
