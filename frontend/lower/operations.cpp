// Chooses the IR operation for each operator and conversion, and contracts products and sums into `fma`.
#include "frontend/lower/operations.h"

#include <bit>

namespace krn::frontend {
namespace {

using ir::Builder;
using ir::Op;
using ir::Value;

Value *toAddress(Builder &builder, Value *pointer) { return builder.create(Op::PtrToInt, ir::I64, pointer); }

Value *compare(Builder &builder, Operator op, const Type *type, Value *left, Value *right) {
  bool isFloat = type->isFloat();
  if (op == Operator::Equal)
    return builder.apply(isFloat ? Op::FEq : Op::Eq, {left, right});
  if (op == Operator::NotEqual)
    return builder.apply(isFloat ? Op::FNe : Op::Ne, {left, right});
  if (type->isPointer()) {
    left = toAddress(builder, left);
    right = toAddress(builder, right);
  }
  if (op == Operator::Greater || op == Operator::GreaterEqual)
    std::swap(left, right);
  if (op == Operator::Less || op == Operator::Greater)
    return builder.apply(isFloat ? Op::FLt : type->isSigned() ? Op::SLt : Op::ULt, {left, right});
  return builder.apply(isFloat ? Op::FLe : type->isSigned() ? Op::SLe : Op::ULe, {left, right});
}

Value *pointerArithmetic(Builder &builder, Operator op, uint64_t stride, Value *left, Value *right) {
  if (right->type().isPointer()) {
    Value *bytes = builder.apply(Op::Sub, {toAddress(builder, left), toAddress(builder, right)});
    if (std::has_single_bit(stride))
      return builder.apply(Op::AShr, {bytes, builder.constant(ir::I64, std::countr_zero(stride))});
    return builder.apply(Op::SDiv, {bytes, builder.constant(ir::I64, stride)});
  }
  if (op == Operator::Subtract)
    right = builder.apply(Op::Sub, {builder.constant(ir::I64, 0), right});
  return stride ? builder.ptrAdd(left, right, stride) : left;
}

/// `left ± right` as one `fma`, in place of the product that one of them is.
Value *fuse(Builder &builder, bool subtracts, Operand left, Operand right) {
  auto *product = ir::cast<ir::Instruction>((left.isProduct ? left : right).value);
  Value *factor = product->operand(0), *addend = (left.isProduct ? right : left).value;
  if (Value *&negated = left.isProduct ? addend : factor; subtracts)
    negated = builder.apply(Op::FNeg, negated);
  Value *result = builder.apply(Op::Fma, {factor, product->operand(1), addend});
  product->erase();
  return result;
}

Value *floatArithmetic(Builder &builder, Arithmetic how, Operand left, Operand right) {
  if (how.op == Operator::Multiply || how.op == Operator::Divide)
    return builder.apply(how.op == Operator::Multiply ? Op::FMul : Op::FDiv, {left.value, right.value});
  bool subtracts = how.op == Operator::Subtract;
  if (how.mayContract && (left.isProduct || right.isProduct))
    return fuse(builder, subtracts, left, right);
  return builder.apply(subtracts ? Op::FSub : Op::FAdd, {left.value, right.value});
}

Value *shiftCount(Builder &builder, Value *count) {
  uint64_t mask = count->type().bits() - 1;
  if (std::optional<uint64_t> known = ir::constantBits(count))
    return builder.constant(count->type(), *known & mask);
  return builder.apply(Op::And, {count, builder.constant(count->type(), mask)});
}

Value *integerArithmetic(Builder &builder, Arithmetic how, bool isSigned, Value *left, Value *right) {
  ir::Attributes overflow{.noSignedWrap = !how.mayWrap};
  switch (how.op) {
  case Operator::Add: return builder.apply(Op::Add, {left, right}, overflow);
  case Operator::Subtract: return builder.apply(Op::Sub, {left, right}, overflow);
  case Operator::Multiply: return builder.apply(Op::Mul, {left, right}, overflow);
  case Operator::Divide: return builder.apply(isSigned ? Op::SDiv : Op::UDiv, {left, right});
  case Operator::Remainder: return builder.apply(isSigned ? Op::SRem : Op::URem, {left, right});
  case Operator::ShiftLeft: return builder.apply(Op::Shl, {left, shiftCount(builder, right)});
  case Operator::ShiftRight: return builder.apply(isSigned ? Op::AShr : Op::LShr, {left, shiftCount(builder, right)});
  case Operator::And: return builder.apply(Op::And, {left, right});
  case Operator::Or: return builder.apply(Op::Or, {left, right});
  default: return builder.apply(Op::Xor, {left, right});
  }
}

} // namespace

Value *convert(Builder &builder, Value *value, const Type *from, const Type *to) {
  if (to->isVoid())
    return nullptr;
  if (from->ir == to->ir)
    return value;
  if (from->lanes != to->lanes)
    return builder.splat(value, to->lanes);
  if (to->isBool())
    return builder.apply(from->isFloat() ? Op::FNe : Op::Ne, {value, builder.constant(value->type(), 0)});
  if (to->isPointer() && from->isPointer())
    return builder.create(Op::SpaceCast, to->ir, value);
  if (to->isPointer())
    return builder.create(Op::IntToPtr, to->ir, builder.resize(value, ir::I64, from->sign()));
  if (from->isPointer())
    value = toAddress(builder, value);
  if (from->isFloat() && to->isFloat())
    return builder.create(to->bits() > from->bits() ? Op::FPExt : Op::FPTrunc, to->ir, value);
  if (from->isFloat())
    return builder.create(to->isSigned() ? Op::FPToSI : Op::FPToUI, to->ir, value);
  if (!to->isFloat())
    return builder.resize(value, to->ir, from->sign());
  if (from->isBool())
    return builder.create(Op::SIToFP, to->ir, builder.resize(value, ir::I32, ir::Sign::Unsigned));
  return builder.create(from->isSigned() ? Op::SIToFP : Op::UIToFP, to->ir, value);
}

Value *arithmetic(Builder &builder, Arithmetic how, const Type *type, Operand left, Operand right) {
  if (isComparison(how.op)) {
    Value *truth = compare(builder, how.op, type, left.value, right.value);
    return type->isVector() ? builder.resize(truth, asInteger(type->ir), ir::Sign::Signed) : truth;
  }
  if (type->isPointer())
    return pointerArithmetic(builder, how.op, type->element->size, left.value, right.value);
  if (type->isFloat())
    return floatArithmetic(builder, how, left, right);
  return integerArithmetic(builder, how, type->isSigned(), left.value, right.value);
}

llvm::SmallVector<Value *, 16> lanesOf(Builder &builder, Value *value) {
  if (!value->type().isVector())
    return {value};
  llvm::SmallVector<Value *, 16> lanes;
  for (unsigned lane = 0; lane < value->type().lanes(); ++lane)
    lanes.push_back(builder.extract(value, lane));
  return lanes;
}

Value *isNegative(Builder &builder, Value *value) {
  return builder.apply(Op::SLt, {value, builder.constant(value->type(), 0)});
}

} // namespace krn::frontend
