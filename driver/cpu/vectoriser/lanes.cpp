// The forms of a value across a vector's lanes, and the idioms for masks.
#include "driver/cpu/vectoriser/lanes.h"

#include "driver/cpu/calls.h"
#include "driver/llvm/branches.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// Of a short vector or an aggregate; 0 for a scalar.
unsigned fieldCount(const Type *type) {
  if (const auto *vector = dyn_cast<FixedVectorType>(type))
    return vector->getNumElements();
  return type->isArrayTy() ? type->getArrayNumElements() : type->isStructTy() ? type->getStructNumElements() : 0;
}

Type *fieldType(const Type *type, unsigned index) { return type->getContainedType(type->isStructTy() ? index : 0); }

} // namespace

Lanes::Lanes(Function &kernel, const Shapes &shapes, const Machine &machine, unsigned width)
    : IRBuilder<>(kernel.getContext()), kernel(kernel), layout(kernel.getParent()->getDataLayout()), shapes(shapes),
      machine(machine), width(width), loops_(DominatorTree(kernel)) {
  for (const BasicBlock &block : kernel)
    if (const Loop *loop = loops_.getLoopFor(&block))
      for (const Instruction &instruction : block)
        loopOf_[&instruction] = loop;
}

bool Lanes::isOutsideLoop(const Value *value, const Value *other) const {
  const Loop *loop = loopOf_.lookup(other);
  return loop && !loop->contains(loopOf_.lookup(value));
}

Type *wideType(Type *type, unsigned width) {
  if (type->isStructTy()) {
    SmallVector<Type *> fields;
    for (Type *field : type->subtypes())
      fields.push_back(wideType(field, width));
    return StructType::get(type->getContext(), fields);
  }
  if (type->isArrayTy() || type->isVectorTy())
    return ArrayType::get(wideType(fieldType(type, 0), width), fieldCount(type));
  return FixedVectorType::get(type, width);
}

Value *Lanes::splat(Value *value) {
  Type *type = wideType(value->getType());
  if (isa<UndefValue>(value))
    return UndefValue::get(type);
  return mapFields(type, value, [&](ArrayRef<Value *> fields) { return CreateVectorSplat(width, fields[0]); });
}

// Uniform and strided values are spread out at each use. They then never cross a barrier as vectors, and the clean-up
// merges and hoists what is repeated.
Value *Lanes::wide(Value *value) {
  const Shape shape = shapes.of(value);
  if (shape.kind != Shape::Strided)
    return wide_.lookup(value);
  Value *first = line(value).first;
  if (shape.isUniform())
    return splat(first);
  if (first->getType()->isPointerTy())
    return CreateGEP(getInt8Ty(), first, ramp(getInt64Ty(), shape.stride));
  return CreateAdd(splat(first), ramp(first->getType(), shape.stride));
}

Lanes::Line Lanes::line(Value *value) {
  const auto found = lines_.find(value);
  return found == lines_.end() ? Line{value, getTrue()} : found->second;
}

Constant *Lanes::ramp(Type *element, int64_t step) const {
  SmallVector<Constant *> values;
  for (unsigned lane = 0; lane < width; ++lane)
    values.push_back(ConstantInt::getSigned(element, step * lane));
  return ConstantVector::get(values);
}

Value *Lanes::both(Value *left, Value *right) {
  return left == getTrue() || left == right ? right : right == getTrue() ? left : CreateAnd(left, right);
}

Value *Lanes::bits(Value *lanes) {
  return lanes ? CreateBitCast(lanes, getIntNTy(width)) : getInt(APInt::getAllOnes(width));
}
Value *Lanes::all(Value *lanes) { return CreateICmpEQ(bits(lanes), bits(nullptr)); }
Value *Lanes::any(Value *lanes) { return CreateIsNotNull(bits(lanes)); }

Value *Lanes::firstActive() {
  if (!mask)
    return getInt64(0);
  return CreateBinaryIntrinsic(Intrinsic::cttz, CreateZExt(bits(mask), getInt64Ty()), getTrue());
}

Value *Lanes::lastActive() {
  if (!mask)
    return getInt64(width - 1);
  return CreateXor(CreateBinaryIntrinsic(Intrinsic::ctlz, CreateZExt(bits(mask), getInt64Ty()), getTrue()), 63);
}

Value *Lanes::mapFields(Type *type, ArrayRef<Value *> values, function_ref<Value *(ArrayRef<Value *>)> operation) {
  // A short vector is told from the wide form of a scalar by the other side: that is an aggregate.
  if (!type->isAggregateType() && !values[0]->getType()->isAggregateType())
    return operation(values);
  Value *result = UndefValue::get(type);
  for (unsigned index = 0; index < fieldCount(type); ++index) {
    SmallVector<Value *> fields;
    for (Value *value : values)
      fields.push_back(value->getType()->isVectorTy() ? CreateExtractElement(value, index)
                                                      : CreateExtractValue(value, index));
    Value *field = mapFields(fieldType(type, index), fields, operation);
    result = type->isVectorTy() ? CreateInsertElement(result, field, index) : CreateInsertValue(result, field, index);
  }
  return result;
}

Value *Lanes::slice(Value *vector, unsigned begin, unsigned count) {
  return count == fieldCount(vector->getType()) ? vector
                                                : CreateShuffleVector(vector, createSequentialMask(begin, count, 0));
}

Value *Lanes::concatenate(ArrayRef<Value *> parts) {
  return parts.size() == 1 ? parts[0] : concatenateVectors(*this, parts);
}

unsigned Lanes::chunkFor(Type *element) const {
  return std::min<unsigned>(width, machine.lanes * 4 / std::min<uint64_t>(layout.getTypeStoreSize(element), 4));
}

Value *Lanes::choose(Value *condition, function_ref<Value *()> usual, function_ref<Value *()> rare, bool isCold) {
  if (const auto *constant = dyn_cast<ConstantInt>(condition))
    return constant->isOne() ? usual() : rare();
  return createChoice(*this, condition, usual, rare, MDBuilder(getContext()).createBranchWeights(isCold ? 1000 : 2, 1));
}

AllocaInst *Lanes::buffer(uint64_t bytes, unsigned index) {
  AllocaInst *&buffer = buffers_[{bytes, index}];
  if (!buffer) {
    buffer = createVariable(kernel, ArrayType::get(getInt8Ty(), bytes), "lanes");
    buffer->setAlignment(Align(4 * machine.lanes));
  }
  return buffer;
}

} // namespace krn::driver::cpu
