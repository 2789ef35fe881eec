// Writing a large result past the caches. An ordinary store first fetches the line that it is about to overwrite, which
// is a quarter of the traffic of `c[i] = a[i] + b[i]`.
#pragma once

#include "driver/cpu/plan.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

namespace krn::driver::cpu {

/// Parameters, each with the most bytes that a work-item stores through it.
using Outputs = llvm::SmallDenseMap<const llvm::Value *, uint64_t>;

/// The buffers that a scalar kernel fills once and never reads. None if it might tell another thread that it has
/// done so, because streaming stores are not ordered until the launch ends.
Outputs findOutputs(llvm::Function &kernel);

/// Gives each vector's store to an output a streaming twin, for when Frame::streams is set and it fills whole lines.
/// A kernel that computes for longer than memory takes is left alone.
void streamOutputs(llvm::Function &kernel, const Outputs &outputs, VectorPlan &plan);

} // namespace krn::driver::cpu
