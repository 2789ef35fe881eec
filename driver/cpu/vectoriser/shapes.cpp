// The shape analysis: an optimistic fixed point over the values, which takes turns with the schedule. A branch on a
// value that is not uniform diverges, and a phi where lanes of different times mix is varying.
//
// Strides are found only in the forms that vectoriser/normalise.h leaves. vectoriser/strides.cpp emits the first lane
// and the run-time test for every rule here.
#include "driver/cpu/vectoriser/shapes.h"

#include "driver/cpu/abi.h"
#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/callees.h"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr Shape Uniform{Shape::Strided}, Varying{Shape::Varying};

/// `left + right * factor`
Shape sum(Shape left, Shape right, int64_t factor) {
  if (!left.hasStride() || !right.hasStride())
    return Varying;
  const uint64_t stride = left.stride + static_cast<uint64_t>(right.stride) * factor;
  return {std::max(left.kind, right.kind), static_cast<int64_t>(stride)};
}

/// Only a stride that takes a vector across less than half of the type's range is of use.
Shape fit(Shape shape, const Type *type) {
  if (!shape.hasStride() || shape.isUniform())
    return shape;
  const unsigned bits = type->isPointerTy() ? 64 : type->isIntegerTy() ? type->getIntegerBitWidth() : 0;
  if (bits < 8 || bits > 64)
    return Varying;
  const int64_t limit = (int64_t{1} << (std::min(bits, 48U) - 1)) / MaxWidth;
  return -limit < shape.stride && shape.stride < limit ? shape : Varying;
}

Shape likely(int64_t stride) { return {Shape::Likely, stride}; }

} // namespace

Shape common(Shape left, Shape right) {
  if (left.kind == Shape::Unknown || right.kind == Shape::Unknown)
    return left.kind == Shape::Unknown ? right : left;
  if (!left.hasStride() || !right.hasStride() || left.stride != right.stride)
    return Varying;
  return {std::max(left.kind, right.kind), left.stride};
}

int64_t scaleOf(const Instruction &address) {
  return address.getModule()->getDataLayout().getTypeAllocSize(cast<GetElementPtrInst>(address).getSourceElementType());
}

Shapes::Shapes(Function &function, Across across) : across_(across), schedule_(function) {
  for (const Instruction &instruction : instructions(function))
    shapes_[&instruction] = {};
  auto diverges = [&](const BasicBlock &block) {
    if (block.getTerminator()->getNumSuccessors() < 2)
      return false;
    const Shape condition = of(block.getTerminator()->getOperand(0));
    return condition.kind != Shape::Unknown && !condition.isUniform();
  };
  for (bool isNews = true; isNews;) {
    isNews = false;
    for (const Schedule::Step &step : schedule_.steps()) {
      for (const Instruction &instruction : *step.block) {
        Shape &shape = shapes_[&instruction];
        if (shape == Varying || instruction.isTerminator())
          continue;
        const Shape next = common(shape, fit(compute(instruction), instruction.getType()));
        isNews |= next != shape;
        shape = next;
      }
    }
    isNews |= schedule_.update(diverges);
  }
}

Shape Shapes::of(const Value *value) const {
  const auto found = isa<Instruction>(value) ? shapes_.find(value) : shapes_.end();
  return found == shapes_.end() ? Uniform : found->second;
}

const Value *Shapes::withoutUniformSteps(const Value *pointer) const {
  while (isa<AddrSpaceCastInst>(pointer) ||
         (isa<GetElementPtrInst>(pointer) && isUniform(cast<User>(pointer)->getOperand(1))))
    pointer = cast<User>(pointer)->getOperand(0);
  return pointer;
}

bool Shapes::dependsOnData(const Value *condition, unsigned depth) const {
  if (of(condition).hasStride())
    return false;
  const auto *operation = cast<Instruction>(condition);
  if (!operation->getType()->isIntegerTy(1) || isa<PHINode, LoadInst, CallInst>(operation) || depth == 6)
    return true;
  return any_of(operation->operand_values(), [&](const Value *each) { return dependsOnData(each, depth + 1); });
}

Shape Shapes::compute(const Instruction &instruction) const {
  if (const auto *phi = dyn_cast<PHINode>(&instruction)) {
    if (schedule_.stepOf(phi->getParent()).mixes)
      return Varying;
    Shape shape;
    for (const Value *incoming : phi->incoming_values())
      shape = isa<UndefValue>(incoming) ? shape : common(shape, of(incoming));
    return shape.kind == Shape::Unknown ? Uniform : shape;
  }
  if (isa<CallInst>(instruction))
    return ofCall(instruction);
  if (isa<AllocaInst>(instruction) || (isa<LoadInst>(instruction) && instruction.isVolatile()) ||
      (instruction.isAtomic() && !isa<FenceInst>(instruction)))
    return Varying;
  if (all_of(instruction.operand_values(), [&](const Value *operand) { return isUniform(operand); }))
    return Uniform;
  if (across_ == Across::Vectors)
    return Varying;

  switch (instruction.getOpcode()) {
  case Instruction::Select: return ofSelect(instruction);
  case Instruction::GetElementPtr:
    if (instruction.getNumOperands() != 2)
      return Varying;
    return sum(of(instruction.getOperand(0)), of(instruction.getOperand(1)), scaleOf(instruction));
  case Instruction::Freeze:
  case Instruction::Trunc:
  case Instruction::AddrSpaceCast: return of(instruction.getOperand(0));
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
    return instruction.getOperand(0)->getType()->isIntegerTy(64) || instruction.getType()->isIntegerTy(64)
               ? of(instruction.getOperand(0))
               : Varying;
  case Instruction::SExt:
  case Instruction::ZExt: {
    const Shape shape = of(instruction.getOperand(0));
    if (!shape.hasStride())
      return Varying;
    return extendsExactly(instruction.getOperand(0), isa<SExtInst>(instruction), 0) ? shape : likely(shape.stride);
  }
  default:
    return isa<BinaryOperator>(instruction) && instruction.getType()->isIntegerTy() ? ofInteger(instruction) : Varying;
  }
}

Shape Shapes::ofCall(const Instruction &instruction) const {
  using namespace primitive;
  const auto &call = cast<CallInst>(instruction);
  const std::string_view name = primitiveOf(&call);
  if (const std::optional<cpu::Parameter> parameter = cpu::Parameter::of(&call))
    return parameter->shape;
  const bool isPlace = name == GlobalId || name == LocalId || name == SubGroupLocalId;
  if (isQuery(&call) && across_ == Across::Vectors)
    return isPlace || name == SubGroupId || name == SubGroupSize || name == Context ? Varying : Uniform;
  if (isPlace)
    return {Shape::Strided, name == SubGroupLocalId || dimensionOf(&call) == 0};
  if (isQuery(&call) || name == Any || name == SubGroupBallot || name == Barrier || name == SubGroupBarrier ||
      name == Yield)
    return Uniform;
  if (name == SubGroupShuffle)
    return isUniform(call.getArgOperand(1)) ? Uniform : Varying;

  if (all_of(call.args(), [&](const Value *argument) { return isUniform(argument); })) {
    const bool readsOnly = across_ == Across::Vectors && call.onlyReadsMemory();
    return call.doesNotAccessMemory() || isMath(&call) || readsOnly || isa<MemIntrinsic>(call) ? Uniform : Varying;
  }
  if (isa<MinMaxIntrinsic>(call)) {
    const Shape left = of(call.getArgOperand(0)), right = of(call.getArgOperand(1));
    if (const Shape other = left.isUniform() ? right : right.isUniform() ? left : Varying; other.hasStride())
      return likely(other.stride);
  }
  return Varying;
}

Shape Shapes::ofSelect(const Instruction &select) const {
  const Shape whenTrue = of(select.getOperand(1)), whenFalse = of(select.getOperand(2));
  if (isUniform(select.getOperand(0)))
    return common(whenTrue, whenFalse);
  // A select on a comparison of indices usually handles an edge of the data, as in `i < 0 ? 0 : i`. Away from the edge,
  // all lanes then pick the operand with the rising stride.
  const int64_t stride =
      std::max(whenTrue.hasStride() ? whenTrue.stride : 0, whenFalse.hasStride() ? whenFalse.stride : 0);
  const auto *comparison = dyn_cast<ICmpInst>(select.getOperand(0));
  const bool isEdge =
      comparison && of(comparison->getOperand(0)).hasStride() && of(comparison->getOperand(1)).hasStride();
  return stride > 0 && isEdge ? likely(stride) : Varying;
}

Shape Shapes::ofInteger(const Instruction &instruction) const {
  const Shape left = of(instruction.getOperand(0)), right = of(instruction.getOperand(1));
  const unsigned opcode = instruction.getOpcode(), bits = instruction.getType()->getIntegerBitWidth();
  if (opcode == Instruction::Add || opcode == Instruction::Sub)
    return sum(left, right, opcode == Instruction::Add ? 1 : -1);
  if (!left.hasStride() || !right.isUniform() || bits > 64)
    return Varying;

  const auto *constant = dyn_cast<ConstantInt>(instruction.getOperand(1));
  const uint64_t number = constant ? constant->getZExtValue() : 0;
  // `i / n` and `i % n` keep their stride between multiples of n. A small n would put one inside too many vectors.
  const bool isLongPeriod = left.stride >= 0 && (!constant || number >= uint64_t{MaxWidth} * left.stride);
  switch (opcode) {
  case Instruction::Mul:
    if (left.stride == 0)
      return left;
    return constant ? sum(Uniform, left, constant->getSExtValue()) : Varying;
  case Instruction::Shl:
    return constant && number < std::min(bits, 63U) ? sum(Uniform, left, int64_t{1} << number) : Varying;
  case Instruction::LShr:
  case Instruction::AShr:
    if (!constant || number >= std::min(bits, 63U) || left.stride < 0)
      return Varying;
    if (left.stride % (int64_t{1} << number) == 0)
      return likely(left.stride >> number);
    return (int64_t{1} << number) >= MaxWidth * left.stride ? likely(0) : Varying;
  case Instruction::UDiv:
  case Instruction::SDiv: return isLongPeriod ? likely(0) : Varying;
  case Instruction::URem:
  case Instruction::SRem: return isLongPeriod ? likely(left.stride) : Varying;
  case Instruction::And:
    return left.stride >= 0 && (!constant || (isMask_64(number) && number + 1 >= uint64_t{MaxWidth} * left.stride))
               ? likely(left.stride)
               : Varying;
  case Instruction::Xor:
    if (constant && constant->isMinusOne())
      return sum(Uniform, left, -1);
    return left.stride == 1 && number % MaxWidth == 0 ? likely(1) : Varying;
  default: return Varying;
  }
}

bool Shapes::distributes(const Value *value, bool isSigned) {
  if (isa<ZExtInst>(value) || (isSigned && isa<SExtInst>(value)))
    return true;
  const auto *operation = dyn_cast<OverflowingBinaryOperator>(value);
  if (!operation || !isa<BinaryOperator>(value))
    return false;
  // A stride is signed, so it would take an unsigned factor with its top bit set for a negative one.
  const auto *factor =
      operation->getOpcode() == Instruction::Mul ? dyn_cast<ConstantInt>(operation->getOperand(1)) : nullptr;
  if (!isSigned && factor && factor->isNegative())
    return false;
  return isSigned ? operation->hasNoSignedWrap() : operation->hasNoUnsignedWrap();
}

bool Shapes::isId(const Value *value) {
  if (isa<TruncInst>(value) && value->getType()->getScalarSizeInBits() >= 32)
    value = cast<TruncInst>(value)->getOperand(0);
  const std::string_view name = primitiveOf(value);
  return name == primitive::GlobalId || name == primitive::LocalId || name == primitive::SubGroupLocalId;
}

bool Shapes::extendsExactly(const Value *value, bool isSigned, unsigned depth) const {
  if (of(value).stride == 0 || isId(value))
    return true;
  if (depth == ExtensionDepth || !distributes(value, isSigned))
    return false;
  const bool signedOperands = isSigned && !isa<ZExtInst>(value);
  return all_of(cast<Instruction>(value)->operand_values(),
                [&](const Value *operand) { return extendsExactly(operand, signedOperands, depth + 1); });
}

} // namespace krn::driver::cpu
