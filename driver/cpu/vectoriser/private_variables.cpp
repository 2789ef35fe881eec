// Lays out the private variables of a vector's lanes.
//
//   float a[8]; a[i]      interleaved:   context + lane * 4 + i * 4 * width
//                         side by side:  context + lane * 32 + i * 4
#include "driver/cpu/vectoriser/private_variables.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/callees.h"

#include <llvm/ADT/SetVector.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// Variables that must be laid out alike, because some function takes them in the same parameter, and their uses.
struct Family {
  explicit Family(AllocaInst &first) {
    pointers_.insert(&first);
    for (size_t at = 0; at < pointers_.size(); ++at)
      if (Value *pointer = pointers_[at]; addSources(pointer))
        for (const Use &use : pointer->uses())
          addUse(use);
    hasOnlyElements &= elementBytes != 0 &&
                       all_of(variables, [&](const AllocaInst *each) { return each->getAlign() >= elementBytes; });
  }

  SmallVector<AllocaInst *> variables;
  SmallVector<GetElementPtrInst *> addresses;
  SmallVector<Instruction *> accesses;
  uint64_t elementBytes = 0;
  bool hasOnlyElements = true; ///< Whether the pointers serve only to reach whole elements of one size.
  bool crossesCalls = false;

  int64_t laneDistance(const AllocaInst &variable) const {
    return hasOnlyElements ? elementBytes : alignTo(bytesOf(variable), variable.getAlign());
  }

private:
  /// False if the pointer comes from no variable.
  bool addSources(Value *pointer) {
    if (auto *variable = dyn_cast<AllocaInst>(pointer)) {
      variables.push_back(variable);
    } else if (const std::optional<Parameter> parameter = Parameter::of(pointer)) {
      crossesCalls = true;
      for (User *call : cast<Instruction>(pointer)->getFunction()->users())
        pointers_.insert(call->getOperand(parameter->index));
    } else if (isa<GetElementPtrInst, AddrSpaceCastInst>(pointer)) {
      pointers_.insert(cast<User>(pointer)->getOperand(0));
      if (auto *address = dyn_cast<GetElementPtrInst>(pointer)) {
        addresses.push_back(address);
        hasOnlyElements &= address->getNumIndices() == 1;
      }
    } else {
      return hasOnlyElements = false;
    }
    return true;
  }

  void addUse(const Use &use) {
    auto *user = cast<Instruction>(use.getUser());
    if (isa<GetElementPtrInst, AddrSpaceCastInst>(user)) {
      pointers_.insert(user);
    } else if (Function *callee = calledCopy(user)) {
      pointers_.insert(parametersOf(*callee)[use.getOperandNo()]);
    } else if (isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
      Type *type = getLoadStoreType(user)->getScalarType();
      const uint64_t bytes = user->getModule()->getDataLayout().getTypeStoreSize(type);
      accesses.push_back(user);
      hasOnlyElements &= !type->isAggregateType() && isPowerOf2_64(bytes) && getLoadStoreAlignment(user) >= bytes &&
                         is_contained({uint64_t{0}, bytes}, std::exchange(elementBytes, bytes));
    } else {
      hasOnlyElements = false;
    }
  }

  SetVector<Value *> pointers_;
};

std::vector<Family> findFamilies(ArrayRef<Function *> functions) {
  std::vector<Family> families;
  DenseSet<const Value *> seen;
  for (Function *function : functions)
    for (AllocaInst *variable : collect<AllocaInst>(*function))
      if (!seen.contains(variable))
        for (const AllocaInst *member : families.emplace_back(*variable).variables)
          seen.insert(member);
  return families;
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

void interleave(const Family &family, unsigned width) {
  for (GetElementPtrInst *address : family.addresses) {
    IRBuilder<> builder(address);
    Type *scaled = ArrayType::get(builder.getInt8Ty(), scaleOf(*address) * width);
    replace(address, builder.CreateGEP(scaled, address->getPointerOperand(), address->getOperand(1)));
  }
  for (Instruction *access : family.accesses)
    spreadAccess(access, family.elementBytes * width, Align(family.elementBytes));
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
  for (const Family &family : findFamilies(&kernel)) {
    AllocaInst *variable = family.variables[0];
    if (!family.hasOnlyElements || family.crossesCalls || family.elementBytes > 8 ||
        bytesOf(*variable) > mostElements * family.elementBytes)
      continue;
    for (Instruction *access : family.accesses) {
      IRBuilder<> builder(access);
      if (getLoadStoreType(access)->isVectorTy() || access->isVolatile() || access->isAtomic())
        continue;
      if (Value *offset = varyingOffset(getLoadStorePointerOperand(access), builder, shapes)) {
        selectElement(*access, *variable, offset, family.elementBytes);
        replaced.push_back(access);
      }
    }
  }
  for (Instruction *access : replaced)
    access->eraseFromParent();
  return !replaced.empty();
}

LaneDistances laneDistances(ArrayRef<Function *> functions) {
  LaneDistances distances;
  for (const Family &family : findFamilies(functions))
    for (const AllocaInst *variable : family.variables)
      distances[variable] = family.laneDistance(*variable);
  return distances;
}

void spreadPrivateVariables(ArrayRef<Function *> functions, EntryLayout &layout) {
  for (const Family &family : findFamilies(functions)) {
    if (family.hasOnlyElements)
      interleave(family, layout.width);
    for (AllocaInst *variable : family.variables) {
      const uint64_t offset = alignTo(layout.contextBytes, std::max(Align(64), variable->getAlign()));
      layout.contextBytes = offset + alignTo(bytesOf(*variable), variable->getAlign()) * layout.width;
      layout.contextAlign = std::max(layout.contextAlign, variable->getAlign().value());

      IRBuilder<> builder(variable);
      Value *context = createPrimitive(builder, primitive::Context, variable->getType());
      Value *start = builder.CreateConstGEP1_64(builder.getInt8Ty(), context, offset);
      Value *lane = createPrimitive(builder, primitive::SubGroupLocalId, builder.getInt32Ty());
      Type *share = ArrayType::get(builder.getInt8Ty(), family.laneDistance(*variable));
      replace(variable, builder.CreateGEP(share, start, lane));
    }
  }
}

} // namespace krn::driver::cpu
