// A *record* is what one lane loads or stores: a scalar, or the fields of a short vector. The records of all lanes are
// *joined* when they lie one after another, as consecutive lanes have them in memory.
#pragma once

#include "driver/cpu/vectoriser/lanes.h"

namespace krn::driver::cpu {

inline unsigned fieldsOf(const llvm::Type *type) {
  return type->isVectorTy() ? llvm::cast<llvm::FixedVectorType>(type)->getNumElements() : 1;
}

/// The pieces in which records of this type are moved. Small fields travel together in words, which shifts take apart
/// faster than shuffles would.
llvm::Type *pieceOf(llvm::Type *record, uint64_t bytes);

/// From joined records to the wide form. Each record may be followed by padding.
llvm::Value *splitRecords(Lanes &lanes, llvm::Type *record, llvm::Value *joined);
/// The reverse, as a vector of `pieceOf` with no padding.
llvm::Value *joinRecords(Lanes &lanes, llvm::Type *record, llvm::Value *wide);

/// Between joined records and their packed form (packed.h).
llvm::Value *padRecords(Lanes &lanes, llvm::Type *record, llvm::Value *joined);
llvm::Value *trimRecords(Lanes &lanes, llvm::Type *record, llvm::Value *padded);

} // namespace krn::driver::cpu
