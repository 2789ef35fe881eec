// PTX has loads and stores of two and of four elements, which must be aligned to their size. Longer vectors of bytes
// and shorts therefore move as words.
#include "driver/cuda/ptx.h"
#include "driver/llvm/merge_accesses.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace krn::driver::cuda {
namespace {

using namespace llvm;

constexpr unsigned WordBits = 32, MostElements = 4;

/// Bit casts would be shorter, but LLVM folds those back into the access.
void moveAsWords(Instruction &access, FixedVectorType &type) {
  IRBuilder<> builder(&access);
  const unsigned bits = type.getScalarSizeInBits(), lanes = type.getNumElements(), perWord = WordBits / bits;
  Type *word = builder.getInt32Ty(), *words = FixedVectorType::get(word, lanes / perWord);
  Value *pointer = getLoadStorePointerOperand(&access);
  if (isa<LoadInst>(access)) {
    LoadInst *whole = builder.CreateAlignedLoad(words, pointer, getLoadStoreAlignment(&access));
    whole->copyMetadata(access, {LLVMContext::MD_invariant_load});
    Value *vector = PoisonValue::get(&type);
    for (uint64_t lane = 0; lane < lanes; ++lane) {
      Value *part = builder.CreateLShr(builder.CreateExtractElement(whole, lane / perWord), lane % perWord * bits);
      vector = builder.CreateInsertElement(vector, builder.CreateTrunc(part, type.getElementType()), lane);
    }
    access.replaceAllUsesWith(vector);
  } else {
    // One lane that was never set must not spoil the others of its word.
    Value *vector = builder.CreateFreeze(access.getOperand(0)), *whole = PoisonValue::get(words), *packed = nullptr;
    for (uint64_t lane = 0; lane < lanes; ++lane) {
      Value *part = builder.CreateZExt(builder.CreateExtractElement(vector, lane), word);
      packed = lane % perWord == 0 ? part : builder.CreateOr(packed, builder.CreateShl(part, lane % perWord * bits));
      if ((lane + 1) % perWord == 0)
        whole = builder.CreateInsertElement(whole, packed, lane / perWord);
    }
    builder.CreateAlignedStore(whole, pointer, getLoadStoreAlignment(&access));
  }
  access.eraseFromParent();
}

} // namespace

void widenAccesses(Function &entry) {
  auto aligned = [](Instruction &access, uint64_t elementBytes) -> uint64_t {
    if (getLoadStoreAddressSpace(&access) == PrivateSpace)
      return 1;
    return std::min(getLoadStoreAlignment(&access).value(), WidestAccess) / elementBytes;
  };
  mergeAccesses(entry, {.mostElements = aligned, .allowsThree = false});
  for (Instruction &access : make_early_inc_range(instructions(entry))) {
    auto *type = isa<LoadInst, StoreInst>(access) && !access.isVolatile()
                     ? dyn_cast<FixedVectorType>(getLoadStoreType(&access))
                     : nullptr;
    if (type && (type->isIntOrIntVectorTy(8) || type->isIntOrIntVectorTy(16)) &&
        isPowerOf2_32(type->getNumElements()) &&
        std::min<uint64_t>(type->getNumElements(), aligned(access, type->getScalarSizeInBits() / 8)) > MostElements)
      moveAsWords(access, *type);
  }
  entry.addFnAttr(Attribute::NoImplicitFloat); // Turns LLVM's own merging off, and on NVPTX does nothing else.
}

} // namespace krn::driver::cuda
