// The private variables of a vector's lanes.
#pragma once

#include "driver/cpu/abi.h"
#include "driver/cpu/machine.h"
#include "driver/cpu/vectoriser/shapes.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

namespace krn::driver::cpu {

/// Where lanes index a small private array differently, visits all its elements in place of each lane's one. Returns
/// whether anything changed.
bool selectAmongSmallArrays(llvm::Function &kernel, const Shapes &shapes, const Machine &machine);

/// Gives each lane its own private variables, in the vector's context. Where it can, it interleaves the lanes' arrays,
/// so that the same element of all of them is one vector in memory.
/// `functions` are the kernel and the copies that it calls (vectoriser/callees.h).
void spreadPrivateVariables(llvm::ArrayRef<llvm::Function *> functions, EntryLayout &layout);

/// The bytes that spreading will put between one lane's copy of each variable and the next lane's.
using LaneDistances = llvm::DenseMap<const llvm::Value *, int64_t>;
LaneDistances laneDistances(llvm::ArrayRef<llvm::Function *> functions);

} // namespace krn::driver::cpu
