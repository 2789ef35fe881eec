// A *record* is what one lane loads or stores: a scalar, or the fields of a short vector. *Packed* is the records of
// all lanes, one after another, as consecutive lanes have them in memory.
#pragma once

#include "driver/cpu/vectoriser/lanes.h"

namespace krn::driver::cpu {

/// The pieces in which records of this type are moved. Small fields travel together in words, which shifts take apart
/// faster than shuffles would.
llvm::Type *pieceOf(llvm::Type *record, uint64_t bytes);

/// From packed records to the wide form. Each record may be followed by padding.
llvm::Value *unpackRecords(Lanes &lanes, llvm::Type *record, llvm::Value *packed);
/// The reverse, as a vector of `pieceOf` with no padding.
llvm::Value *packRecords(Lanes &lanes, llvm::Type *record, llvm::Value *wide);

/// Between packed records as memory has them and as registers do, where each has a power of two of slots.
llvm::Value *padRecords(Lanes &lanes, llvm::Type *record, llvm::Value *packed);
llvm::Value *trimRecords(Lanes &lanes, llvm::Type *record, llvm::Value *padded);

} // namespace krn::driver::cpu
