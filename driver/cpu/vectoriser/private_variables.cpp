// Lays out the private variables of a vector's lanes.
//
//   float a[8]; a[i]      interleaved:   context + lane * 4 + i * 4 * width
//                         side by side:  context + lane * 32 + i * 4
#include "driver/cpu/vectoriser/normalise.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/shapes.h"

using namespace llvm;

namespace krn::driver::cpu {
namespace {

struct Uses {
  SmallVector<GetElementPtrInst *> addresses;
  SmallVector<Instruction *> accesses;
  uint64_t elementBytes = 0;
};

/// Whether `pointer` serves only to reach whole elements of one size.
bool gatherUses(Value *pointer, Uses &uses) {
  return all_of(pointer->uses(), [&](const Use &use) {
    auto *user = cast<Instruction>(use.getUser());
    if (auto *address = dyn_cast<GetElementPtrInst>(user)) {
      uses.addresses.push_back(address);
      return address->getNumIndices() == 1 && gatherUses(address, uses);
    }
    if (isa<AddrSpaceCastInst>(user))
      return gatherUses(user, uses);
    if (!isa<LoadInst>(user) && !(isa<StoreInst>(user) && use.getOperandNo() == 1))
      return false;
    Type *type = getLoadStoreType(user)->getScalarType();
    const uint64_t bytes = user->getModule()->getDataLayout().getTypeStoreSize(type);
    uses.accesses.push_back(user);
    return !type->isAggregateType() && isPowerOf2_64(bytes) && getLoadStoreAlignment(user) >= bytes &&
           is_contained({uint64_t{0}, bytes}, std::exchange(uses.elementBytes, bytes));
  });
}

/// Makes an access element by element, `distance` bytes apart.
void spreadAccess(Instruction *access, uint64_t distance, Align align) {
  IRBuilder<> builder(access);
  auto *store = dyn_cast<StoreInst>(access);
  auto *type = dyn_cast<FixedVectorType>(getLoadStoreType(access));
  if (!type)
    return store ? store->setAlignment(align) : cast<LoadInst>(access)->setAlignment(align);
  Value *result = PoisonValue::get(type);
  for (unsigned index = 0; index < type->getNumElements(); ++index) {
    Value *address =
        builder.CreateConstGEP1_64(builder.getInt8Ty(), getLoadStorePointerOperand(access), index * distance);
    if (store)
      builder.CreateAlignedStore(builder.CreateExtractElement(store->getValueOperand(), index), address, align);
    else
      result =
          builder.CreateInsertElement(result, builder.CreateAlignedLoad(type->getElementType(), address, align), index);
  }
  if (!store)
    access->replaceAllUsesWith(result);
  access->eraseFromParent();
}

void interleave(const Uses &uses, unsigned width) {
  for (GetElementPtrInst *address : uses.addresses) {
    IRBuilder<> builder(address);
    Type *scaled = ArrayType::get(builder.getInt8Ty(), scaleOf(*address) * width);
    replace(address, builder.CreateGEP(scaled, address->getPointerOperand(), address->getOperand(1)));
  }
  for (Instruction *access : uses.accesses)
    spreadAccess(access, uses.elementBytes * width, Align(uses.elementBytes));
}

/// The offset of `pointer` in its variable, or null if that is the same for all lanes.
Value *varyingOffset(Value *pointer, IRBuilder<> &builder, const Shapes &shapes) {
  SmallVector<GetElementPtrInst *> steps;
  for (; !isa<AllocaInst>(pointer); pointer = cast<Instruction>(pointer)->getOperand(0))
    if (auto *step = dyn_cast<GetElementPtrInst>(pointer))
      steps.push_back(step);
  if (all_of(steps, [&](const User *step) { return shapes.isUniform(step->getOperand(1)); }))
    return nullptr;
  Value *offset = builder.getInt32(0);
  for (GetElementPtrInst *step : steps) {
    Value *index = builder.CreateSExtOrTrunc(step->getOperand(1), builder.getInt32Ty());
    offset = builder.CreateAdd(builder.CreateMul(index, builder.getInt32(scaleOf(*step))), offset);
  }
  return builder.CreateFreeze(offset);
}

/// Visits every element of the variable, and takes or changes the one at `offset`.
void selectElement(Instruction &access, AllocaInst &variable, Value *offset, uint64_t elementBytes) {
  IRBuilder<> builder(&access);
  Type *type = getLoadStoreType(&access);
  // Compared in the width of the elements, it gives a mask that suits them as it is.
  offset =
      builder.CreateZExtOrTrunc(builder.CreateLShr(offset, Log2_64(elementBytes)), builder.getIntNTy(8 * elementBytes));
  Value *result = Constant::getNullValue(type);
  for (uint64_t index = 0; index < bytesOf(variable) / elementBytes; ++index) {
    Value *address = builder.CreateConstGEP1_64(builder.getInt8Ty(), &variable, index * elementBytes);
    Value *element = builder.CreateAlignedLoad(type, address, Align(elementBytes));
    Value *isChosen = builder.CreateICmpEQ(offset, ConstantInt::get(offset->getType(), index));
    if (isa<LoadInst>(access))
      result = builder.CreateSelect(isChosen, element, result);
    else
      builder.CreateAlignedStore(builder.CreateSelect(isChosen, access.getOperand(0), element), address,
                                 Align(elementBytes));
  }
  if (isa<LoadInst>(access))
    access.replaceAllUsesWith(result);
}

} // namespace

bool selectAmongSmallArrays(Function &kernel, const Shapes &shapes, const Machine &machine) {
  // Up to here, a comparison and a blend for each element are cheaper than an access for each lane.
  const uint64_t mostElements = 2 * machine.lanes;
  std::vector<Instruction *> replaced;
  for (AllocaInst *variable : collect<AllocaInst>(kernel)) {
    Uses uses;
    if (!gatherUses(variable, uses) || uses.elementBytes == 0 || uses.elementBytes > 8 ||
        variable->getAlign() < uses.elementBytes || bytesOf(*variable) > mostElements * uses.elementBytes)
      continue;
    for (Instruction *access : uses.accesses) {
      IRBuilder<> builder(access);
      if (getLoadStoreType(access)->isVectorTy() || access->isVolatile() || access->isAtomic())
        continue;
      if (Value *offset = varyingOffset(getLoadStorePointerOperand(access), builder, shapes)) {
        selectElement(*access, *variable, offset, uses.elementBytes);
        replaced.push_back(access);
      }
    }
  }
  for (Instruction *access : replaced)
    access->eraseFromParent();
  return !replaced.empty();
}

void spreadPrivateVariables(Function &kernel, EntryLayout &layout) {
  for (AllocaInst *variable : collect<AllocaInst>(kernel)) {
    uint64_t laneDistance = alignTo(bytesOf(*variable), variable->getAlign());
    const uint64_t offset = alignTo(layout.contextBytes, std::max(Align(64), variable->getAlign()));
    layout.contextBytes = offset + laneDistance * layout.width;
    layout.contextAlign = std::max(layout.contextAlign, variable->getAlign().value());
    if (Uses uses; gatherUses(variable, uses) && uses.elementBytes != 0 && variable->getAlign() >= uses.elementBytes) {
      interleave(uses, layout.width);
      laneDistance = uses.elementBytes;
    }

    IRBuilder<> builder(variable);
    Value *context = createPrimitive(builder, primitive::Context, variable->getType());
    Value *start = builder.CreateConstGEP1_64(builder.getInt8Ty(), context, offset);
    Value *lane = createPrimitive(builder, primitive::SubGroupLocalId, builder.getInt32Ty());
    replace(variable, builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), laneDistance), start, lane));
  }
}

} // namespace krn::driver::cpu
