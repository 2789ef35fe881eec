// Scalar rewrites that leave the vectoriser few forms to know.
#pragma once

#include "driver/cpu/abi.h"
#include "driver/cpu/prepare/toolchain.h"

namespace krn::driver::cpu {

class Shapes;

enum class ShortVectors : uint8_t { Split, Keep };

/// Afterwards a Schedule can be made of the kernel, unless this returns false, and
/// - there are no switches, and short vectors that are split are left only in loads and stores;
/// - a uniform operand comes second where the order is free;
/// - a `getelementptr` has one index: an i64, or an i32 where the memory is too small for that to wrap;
/// - copies and fills of a known size are loads and stores.
bool normalise(llvm::Function &kernel, ShortVectors vectors, Toolchain &toolchain);

/// Treats a group as one row: afterwards the only id that differs within it is LocalId 0, the place in that row.
void flattenGroups(llvm::Function &kernel, const std::optional<Size3> &groupSize);

/// Merges accesses of neighbouring elements, such as the fields of a struct, where the lanes are far enough apart.
void mergeAccesses(llvm::Function &kernel, const Shapes &shapes);

/// Does arithmetic on bytes in 16 bits, as far as the results fit. Returns whether it has left dead code.
bool shortenIntegers(llvm::Function &function);

/// Makes operations on short vectors out of like operations on the fields of records that are loaded and stored.
/// Returns whether it has left dead code.
bool repackRecords(llvm::Function &function);

} // namespace krn::driver::cpu
