// OpenCL.std's integer functions.
#include "driver/builtins/call.h"

namespace krn::driver::builtins {

using namespace llvm;

namespace {

/// The signed and unsigned versions share their code, and are named `s_` and `u_`.
bool isSigned(const Call &call) { return call.name.front() == 's'; }
unsigned width(const Call &call) { return call.type->getScalarSizeInBits(); }

template <Intrinsic::ID Operation>
Value *binary(Call &call) {
  return call.CreateBinaryIntrinsic(Operation, call[0], call[1]);
}

/// For the intrinsics whose second operand says whether an edge case is poison.
template <Intrinsic::ID Operation>
Value *total(Call &call) {
  return call.CreateBinaryIntrinsic(Operation, call[0], call.getFalse());
}

Value *min(Call &call, Value *a, Value *b) {
  return call.CreateBinaryIntrinsic(isSigned(call) ? Intrinsic::smin : Intrinsic::umin, a, b);
}

Value *max(Call &call, Value *a, Value *b) {
  return call.CreateBinaryIntrinsic(isSigned(call) ? Intrinsic::smax : Intrinsic::umax, a, b);
}

Value *clamp(Call &call) { return min(call, max(call, call[0], call[1]), call[2]); }

Value *difference(Call &call) {
  Value *larger = max(call, call[0], call[1]);
  return call.CreateSub(larger, min(call, call[0], call[1]));
}

Value *halfOfOddBits(Call &call) {
  Value *bits = call.CreateXor(call[0], call[1]);
  return isSigned(call) ? call.CreateAShr(bits, 1) : call.CreateLShr(bits, 1);
}

Value *averageDown(Call &call) {
  Value *half = halfOfOddBits(call);
  return call.CreateAdd(call.CreateAnd(call[0], call[1]), half);
}

Value *averageUp(Call &call) {
  Value *half = halfOfOddBits(call);
  return call.CreateSub(call.CreateOr(call[0], call[1]), half);
}

Value *widened(Call &call, size_t operand) {
  return call.CreateIntCast(call[operand], call.getIntNTy(2 * width(call)), isSigned(call));
}

Value *wideProduct(Call &call) {
  Value *first = widened(call, 0);
  return call.CreateMul(first, widened(call, 1));
}

Value *highProduct(Call &call) {
  if (width(call) == 64)
    return call.overload(isSigned(call) ? "s_mul_hi" : "u_mul_hi", call.type, {call[0], call[1]});
  return call.CreateTrunc(call.CreateLShr(wideProduct(call), width(call)), call.type);
}

Value *addHighProduct(Call &call) { return call.CreateAdd(highProduct(call), call[2]); }

Value *addProductSaturating(Call &call) {
  unsigned bits = width(call);
  if (bits == 64)
    return call.overload(call.name, call.type, call.operands);
  Value *product = wideProduct(call), *sum = call.CreateAdd(product, widened(call, 2));
  if (isSigned(call))
    sum = max(call, sum, call.getInt(APInt::getSignedMinValue(bits).sext(2 * bits)));
  sum = min(call, sum, call.getInt(APInt::getLowBitsSet(2 * bits, bits - isSigned(call))));
  return call.CreateTrunc(sum, call.type);
}

/// Operands beyond 24 bits give a result of the implementation's choosing, and neither device has a faster multiply.
Value *product24(Call &call) { return call.CreateMul(call[0], call[1]); }
Value *addProduct24(Call &call) { return call.CreateAdd(product24(call), call[2]); }

Value *upsample(Call &call) {
  Value *high = call.CreateShl(call.CreateZExt(call[0], call.type), width(call) / 2);
  return call.CreateOr(high, call.CreateZExt(call[1], call.type));
}

Value *rotate(Call &call) { return call.CreateIntrinsic(Intrinsic::fshl, {call.type}, {call[0], call[0], call[1]}); }

Value *countBits(Call &call) {
  return call.CreateZExtOrTrunc(call.CreateUnaryIntrinsic(Intrinsic::ctpop, call[0]), call.type);
}

// A bit field's offset and count are the last two operands. They may add up to the whole width, and the count may be 0.

Value *fieldOperand(Call &call, size_t fromEnd) {
  return call.CreateZExtOrTrunc(call[call.operands.size() - fromEnd], call.type);
}

/// Makes `shifted` the result unless the field is empty, for which its shifts go too far.
Value *unlessEmpty(Call &call, Value *shifted) {
  return call.CreateSelect(call.CreateIsNull(call.operands.back()), Constant::getNullValue(call.type), shifted);
}

Value *bitsBesideField(Call &call) {
  return call.CreateSub(ConstantInt::get(call.type, width(call)), fieldOperand(call, 1));
}

template <Instruction::BinaryOps Shift>
Value *extractField(Call &call) {
  Value *rest = bitsBesideField(call), *raised = call.CreateShl(call[0], call.CreateSub(rest, fieldOperand(call, 2)));
  return unlessEmpty(call, call.CreateBinOp(Shift, raised, rest));
}

Value *insertField(Call &call) {
  Value *offset = fieldOperand(call, 2),
        *ones = call.CreateLShr(Constant::getAllOnesValue(call.type), bitsBesideField(call));
  Value *changes = call.CreateXor(call.CreateShl(call[1], offset), call[0]);
  return call.CreateXor(call[0], unlessEmpty(call, call.CreateAnd(changes, call.CreateShl(ones, offset))));
}

// clang-format off
#define KRN_BY_SIGN(name, shape, lower) {"s_" name, shape, lower}, {"u_" name, shape, lower}
// clang-format on

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"s_abs", Lanewise, total<Intrinsic::abs>},
    {"u_abs", Whole, [](Call &call) { return call[0]; }},
    {"s_min", Lanewise, binary<Intrinsic::smin>},
    {"u_min", Lanewise, binary<Intrinsic::umin>},
    {"s_max", Lanewise, binary<Intrinsic::smax>},
    {"u_max", Lanewise, binary<Intrinsic::umax>},
    {"s_add_sat", Lanewise, binary<Intrinsic::sadd_sat>},
    {"u_add_sat", Lanewise, binary<Intrinsic::uadd_sat>},
    {"s_sub_sat", Lanewise, binary<Intrinsic::ssub_sat>},
    {"u_sub_sat", Lanewise, binary<Intrinsic::usub_sat>},
    KRN_BY_SIGN("abs_diff", Lanewise, difference),
    KRN_BY_SIGN("clamp", Lanewise, clamp),
    KRN_BY_SIGN("hadd", Lanewise, averageDown),
    KRN_BY_SIGN("rhadd", Lanewise, averageUp),
    KRN_BY_SIGN("mul_hi", PerLane, highProduct),
    KRN_BY_SIGN("mad_hi", PerLane, addHighProduct),
    KRN_BY_SIGN("mad_sat", PerLane, addProductSaturating),
    KRN_BY_SIGN("mul24", Lanewise, product24),
    KRN_BY_SIGN("mad24", Lanewise, addProduct24),
    KRN_BY_SIGN("upsample", Lanewise, upsample),
    {"clz", Lanewise, total<Intrinsic::ctlz>},
    {"ctz", Lanewise, total<Intrinsic::cttz>},
    {"popcount", Lanewise, countBits},
    {"BitCount", Lanewise, countBits},
    {"BitFieldSExtract", PerLane, extractField<Instruction::AShr>},
    {"BitFieldUExtract", PerLane, extractField<Instruction::LShr>},
    {"BitFieldInsert", PerLane, insertField},
    {"rotate", Lanewise, rotate},
};

} // namespace

std::span<const Builtin> integerBuiltins() { return Table; }

} // namespace krn::driver::builtins
