// Conversions that saturate or name a rounding mode. A directed rounding takes the nearest value, converts it back to
// see on which side it fell, and moves by one place if that was the wrong side.
#include "driver/builtins/call.h"

#include <llvm/ADT/StringSwitch.h>

#include <cmath>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

bool saturates(const Call &call) { return call.suffix.contains("_sat"); }

Rounding roundingOf(const Call &call, Rounding otherwise) {
  return StringSwitch<Rounding>(call.suffix)
      .EndsWith("_rte", Rounding::NearestEven)
      .EndsWith("_rtz", Rounding::TowardZero)
      .EndsWith("_rtp", Rounding::Up)
      .EndsWith("_rtn", Rounding::Down)
      .Default(otherwise);
}

/// `isLarger` and `isSmaller` compare the magnitude of `nearest` with the exact one.
Value *redirect(Call &call, Value *nearest, Value *isLarger, Value *isSmaller, Value *isNegative, Rounding rounding) {
  Value *bits = call.bitsOf(nearest), *change = call.CreateSExt(isLarger, bits->getType());
  if (rounding != Rounding::TowardZero) {
    Value *growth = call.CreateZExt(isSmaller, bits->getType());
    change = rounding == Rounding::Up ? call.CreateSelect(isNegative, change, growth)
                                      : call.CreateSelect(isNegative, growth, change);
  }
  return call.CreateBitCast(call.CreateAdd(bits, change), nearest->getType());
}

/// Truncates, and keeps in the last bit whether anything was lost, so that rounding again to a half is still right.
Value *roundToOddFloat(Call &call, Value *value) {
  Value *truncated = convertFloat(call, value, call.getFloatTy(), Rounding::TowardZero);
  Value *isInexact = call.CreateFCmpONE(call.CreateFPExt(truncated, value->getType()), value);
  Value *bits = call.bitsOf(truncated);
  return call.CreateBitCast(call.CreateOr(bits, call.CreateZExt(isInexact, bits->getType())), call.getFloatTy());
}

template <bool IsSigned>
Value *integerToFloat(Call &call) {
  Rounding rounding = roundingOf(call, Rounding::NearestEven);
  Value *value = call[0];
  Value *nearest = IsSigned ? call.CreateSIToFP(value, call.type) : call.CreateUIToFP(value, call.type);
  int width = value->getType()->getScalarSizeInBits();
  if (rounding == Rounding::NearestEven || width <= call.type->getFPMantissaWidth())
    return nearest;
  Value *exact = IsSigned ? call.CreateBinaryIntrinsic(Intrinsic::abs, value, call.getFalse()) : value;
  Value *size = call.magnitude(nearest);
  Value *overflows = call.CreateFCmpOGE(size, ConstantFP::get(call.type, std::ldexp(1.0, width)));
  Value *back = call.CreateFPToUI(size, value->getType());
  Value *isLarger = call.CreateSelect(overflows, call.getTrue(), call.CreateICmpUGT(back, exact));
  Value *isSmaller = call.CreateSelect(overflows, call.getFalse(), call.CreateICmpULT(back, exact));
  return redirect(call, nearest, isLarger, isSmaller, IsSigned ? call.CreateIsNeg(value) : call.getFalse(), rounding);
}

template <bool IsSigned>
Value *floatToInteger(Call &call) {
  Value *value = call[0]->getType()->isHalfTy() ? call.CreateFPExt(call[0], call.getFloatTy()) : call[0];
  switch (roundingOf(call, Rounding::TowardZero)) {
  case Rounding::NearestEven: value = call.CreateUnaryIntrinsic(Intrinsic::rint, value); break;
  case Rounding::Up: value = call.CreateUnaryIntrinsic(Intrinsic::ceil, value); break;
  case Rounding::Down: value = call.CreateUnaryIntrinsic(Intrinsic::floor, value); break;
  case Rounding::TowardZero: break;
  }
  auto convert = [&](Value *v) { return IsSigned ? call.CreateFPToSI(v, call.type) : call.CreateFPToUI(v, call.type); };
  if (!saturates(call))
    return convert(value);

  // llvm.fptosi.sat means the same as what follows, but x86 converts its vectors one lane at a time.
  unsigned width = call.type->getScalarSizeInBits(), valueBits = width - IsSigned;
  Value *limit = ConstantFP::get(value->getType(), std::ldexp(1.0, valueBits));
  Value *least = IsSigned ? call.CreateFNeg(limit) : Constant::getNullValue(value->getType());
  Value *raised = call.CreateSelect(call.CreateFCmpOGT(value, least), value, least), *result = nullptr;
  if (int(valueBits) <= value->getType()->getFPMantissaWidth()) { // The greatest result is exact as a float too.
    Value *greatest = ConstantFP::get(value->getType(), std::ldexp(1.0, valueBits) - 1);
    result = convert(call.CreateSelect(call.CreateFCmpOLT(raised, greatest), raised, greatest));
  } else {
    result = convert(raised);
    result = call.CreateSelect(call.CreateFCmpOGE(value, limit),
                               ConstantInt::get(call.type, APInt::getLowBitsSet(width, valueBits)), result);
  }
  if (!IsSigned)
    return result;
  return call.CreateSelect(call.CreateFCmpUNO(value, value), Constant::getNullValue(call.type), result);
}

template <bool FromSigned, bool ToSigned>
Value *integerToInteger(Call &call) {
  Value *value = call[0];
  unsigned from = value->getType()->getScalarSizeInBits(), to = call.type->getScalarSizeInBits();
  auto limit = [&](Intrinsic::ID choose, const APInt &bound) {
    value = call.CreateBinaryIntrinsic(choose, value, ConstantInt::get(value->getType(), bound));
  };
  if (saturates(call) || FromSigned != ToSigned) {
    if (FromSigned && (!ToSigned || to < from))
      limit(Intrinsic::smax, ToSigned ? APInt::getSignedMinValue(to).sext(from) : APInt(from, 0));
    if (to - ToSigned < from - FromSigned)
      limit(FromSigned ? Intrinsic::smin : Intrinsic::umin, APInt::getLowBitsSet(from, to - ToSigned));
  }
  return call.CreateIntCast(value, call.type, FromSigned);
}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"ConvertFToS", Lanewise, floatToInteger<true>},
    {"ConvertFToU", Lanewise, floatToInteger<false>},
    {"ConvertSToF", PerLane, integerToFloat<true>},
    {"ConvertUToF", PerLane, integerToFloat<false>},
    {"SConvert", Lanewise, integerToInteger<true, true>},
    {"UConvert", Lanewise, integerToInteger<false, false>},
    {"SatConvertSToU", Lanewise, integerToInteger<true, false>},
    {"SatConvertUToS", Lanewise, integerToInteger<false, true>},
    {"FConvert", PerLane,
     [](Call &call) { return convertFloat(call, call[0], call.type, roundingOf(call, Rounding::NearestEven)); }},
};

} // namespace

Value *convertFloat(Call &call, Value *value, Type *to, Rounding rounding) {
  if (to->getScalarSizeInBits() >= value->getType()->getScalarSizeInBits())
    return call.CreateFPExt(value, to);
  if (to->isHalfTy() && value->getType()->isDoubleTy())
    value = roundToOddFloat(call, value);
  Value *nearest = call.CreateFPTrunc(value, to);
  if (rounding == Rounding::NearestEven)
    return nearest;
  Value *exact = call.magnitude(value), *back = call.magnitude(call.CreateFPExt(nearest, value->getType()));
  Value *isLarger = call.CreateFCmpOGT(back, exact), *isSmaller = call.CreateFCmpOLT(back, exact);
  Value *isNegative = call.CreateFCmpOLT(value, Constant::getNullValue(value->getType()));
  return redirect(call, nearest, isLarger, isSmaller, isNegative, rounding);
}

std::span<const Builtin> conversionBuiltins() { return Table; }

} // namespace krn::driver::builtins
