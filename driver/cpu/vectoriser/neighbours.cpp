// Finds the records of a kernel, so that the widener moves each as a whole and transposes it in registers.
#include "driver/cpu/vectoriser/normalise.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/callees.h"
#include "driver/llvm/merge_accesses.h"

#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace krn::driver::cpu {

/// Makes a `float3` in an array in local memory a record of four, which is transposed much faster. Only this thread
/// uses that memory and there is slack behind it, so the fourth field can be read, and written back.
static void padRecord(Instruction &access, const Shapes &shapes) {
  auto *record = dyn_cast<FixedVectorType>(getLoadStoreType(&access));
  Value *pointer = getLoadStorePointerOperand(&access);
  if (!record || record->getNumElements() != 3 || access.isVolatile() ||
      getLoadStoreAddressSpace(&access) != LocalSpace ||
      shapes.of(pointer) != Shape{Shape::Strided, record->getScalarSizeInBits() / 2})
    return;
  IRBuilder<> builder(&access);
  const Align align = getLoadStoreAlignment(&access);
  Value *whole = builder.CreateAlignedLoad(FixedVectorType::get(record->getElementType(), 4), pointer, align);
  Value *fields = isa<LoadInst>(access) ? PoisonValue::get(record) : whole;
  for (uint64_t index = 0; index < 3; ++index)
    fields = builder.CreateInsertElement(
        fields, builder.CreateExtractElement(isa<LoadInst>(access) ? whole : access.getOperand(0), index), index);
  replace(&access, isa<LoadInst>(access) ? fields : builder.CreateAlignedStore(fields, pointer, align));
}

/// Takes apart the access of a `float3` in a struct, or of one of a work-item's two or four pixels of three channels,
/// so that it can be merged with its neighbours.
static void splitMember(Instruction &access, const Shapes &shapes) {
  auto *record = dyn_cast<FixedVectorType>(getLoadStoreType(&access));
  Value *pointer = getLoadStorePointerOperand(&access);
  const Shape shape = shapes.of(pointer);
  const unsigned bytes = getLoadStoreType(&access)->getScalarSizeInBits() / 8;
  const bool hasNeighbours =
      shape.stride == 8 * bytes || (bytes < 4 && (shape.stride == 6 * bytes || shape.stride == 12 * bytes));
  if (!record || record->getNumElements() != 3 || access.isVolatile() || isInOwnVariable(pointer) || !hasNeighbours ||
      bytes == 0)
    return;
  IRBuilder<> builder(&access);
  Value *whole = PoisonValue::get(record);
  for (uint64_t index = 0; index < 3; ++index) {
    Value *place = index == 0 ? pointer : builder.CreateConstGEP1_64(builder.getInt8Ty(), pointer, index * bytes);
    const Align align = commonAlignment(getLoadStoreAlignment(&access), index * bytes);
    if (isa<LoadInst>(access))
      whole =
          builder.CreateInsertElement(whole, builder.CreateAlignedLoad(record->getElementType(), place, align), index);
    else
      builder.CreateAlignedStore(builder.CreateExtractElement(access.getOperand(0), index), place, align);
  }
  if (isa<LoadInst>(access))
    access.replaceAllUsesWith(whole);
  access.eraseFromParent();
}

void mergeAccesses(Function &kernel, const Shapes &shapes) {
  for (Instruction *access : collect(kernel))
    if (isa<LoadInst, StoreInst>(access))
      splitMember(*access, shapes);
  // A record ends where that of the next lane begins.
  auto room = [&](Instruction &access, uint64_t elementBytes) -> uint64_t {
    const Value *pointer = getLoadStorePointerOperand(&access);
    if (isInOwnVariable(pointer))
      return 1;
    constexpr uint64_t MostFields = 4, MostInWhole = 16, MostBytesInWhole = 32;
    const Shape shape = shapes.of(pointer);
    const uint64_t fields = shape.hasStride() ? std::abs(shape.stride) / elementBytes : MostFields;
    const bool arePixels =
        elementBytes < 4 && (fields == 6 || fields == 12) && shape.stride == int64_t(fields * elementBytes);
    return fields <= std::min(MostInWhole, MostBytesInWhole / elementBytes) && (isPowerOf2_64(fields) || arePixels)
               ? fields
               : std::min(fields, MostFields);
  };
  driver::mergeAccesses(kernel, {.mostElements = room, .allowsThree = true});
  for (Instruction *access : collect(kernel))
    if (isa<LoadInst, StoreInst>(access))
      padRecord(*access, shapes);
}

} // namespace krn::driver::cpu
