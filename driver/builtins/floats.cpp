// The math, common, geometric and relational functions. Those of a few instructions are built here, so that a kernel
// that uses only them never reads the library. The library has no halves: they are computed as floats.
#include "driver/builtins/call.h"

#include <numbers>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

Value *constant(const Call &call, double value) { return ConstantFP::get(call[0]->getType(), value); }

Type *widened(Type *type) {
  return type->getScalarType()->isHalfTy() ? type->getWithNewType(Type::getFloatTy(type->getContext())) : type;
}

Value *callLibrary(Call &call, StringRef function, Type *result, ArrayRef<Value *> arguments) {
  SmallVector<Value *, 3> wide;
  for (Value *argument : arguments)
    wide.push_back(call.CreateFPExt(argument, widened(argument->getType())));
  return call.CreateFPTrunc(call.overload(function, widened(result), wide), result);
}

Value *library(Call &call) { return callLibrary(call, call.name, call.type, call.operands); }

/// The ordinary function stands in for its half_ form, and for a native_ form on another type than float.
Value *loose(Call &call) {
  auto [prefix, function] = call.name.split('_');
  return callLibrary(call, prefix == "native" && call.type->isFloatTy() ? call.name : function, call.type,
                     call.operands);
}

template <Intrinsic::ID Operation>
Value *intrinsic(Call &call) {
  return call.CreateIntrinsic(Operation, {call.type}, call.operands);
}

/// The CPU computes halves as doubles, which are precise enough that rounding a second time gives the same result.
Value *fusedMultiplyAdd(Call &call) {
  if (!call.type->isHalfTy() || call.target == Target::Cuda)
    return intrinsic<Intrinsic::fma>(call);
  for (Value *&operand : call.operands)
    operand = call.CreateFPExt(call.CreateFPExt(operand, call.getFloatTy()), call.getDoubleTy());
  return convertFloat(call, call.fma(call[0], call[1], call[2]), call.type);
}

Value *squareRoot(Call &call) {
  if (call.target == Target::Cuda && !call.type->isDoubleTy())
    return callLibrary(call, "sqrt", call.type, call.operands);
  return intrinsic<Intrinsic::sqrt>(call);
}

Value *divide(Call &call, Value *dividend, Value *divisor) {
  if (call.target == Target::Cuda && call.name.front() == 'n' && call.type->isFloatTy())
    return call.overload("native_divide", call.type, {dividend, divisor});
  return call.CreateFDiv(dividend, divisor);
}

Value *quotient(Call &call) { return divide(call, call[0], call[1]); }
Value *reciprocal(Call &call) { return divide(call, constant(call, 1), call[0]); }

/// `min` and `max` may give anything for a NaN, so on x86 they are one instruction where `fmin` and `fmax` are three.
template <Intrinsic::ID Operation, CmpInst::Predicate TakesSecond>
Value *commonExtreme(Call &call) {
  if (call.target == Target::Cuda)
    return intrinsic<Operation>(call);
  return call.CreateSelect(call.CreateFCmp(TakesSecond, call[1], call[0]), call[1], call[0]);
}

Value *clamp(Call &call) { return call.CreateMinNum(call.CreateMaxNum(call[0], call[1]), call[2]); }
Value *mix(Call &call) { return call.fma(call.CreateFSub(call[1], call[0]), call[2], call[0]); }

Value *step(Call &call) {
  return call.CreateSelect(call.CreateFCmpOLT(call[1], call[0]), constant(call, 0), constant(call, 1));
}

Value *quietNan(Call &call) { return ConstantFP::getNaN(call.type); }

Value *nextAfter(Call &call) {
  Value *from = call[0], *toward = call[1], *bits = call.bitsOf(from), *zero = constant(call, 0);
  Value *one = ConstantInt::get(bits->getType(), 1), *isRising = call.CreateFCmpOLT(from, toward);
  Value *shrinks = call.CreateXor(isRising, call.CreateFCmpOGT(from, zero));
  Value *change = call.CreateOr(call.CreateSExt(shrinks, bits->getType()), one);
  Value *next = call.CreateBitCast(call.CreateAdd(bits, change), call.type);
  Value *smallest = call.CreateBinaryIntrinsic(Intrinsic::copysign, call.CreateBitCast(one, call.type), toward);
  next = call.CreateSelect(call.CreateFCmpOEQ(from, zero), smallest, next);
  next = call.CreateSelect(call.CreateFCmpOEQ(from, toward), toward, next);
  return call.CreateSelect(call.CreateFCmpUNO(from, toward), quietNan(call), next);
}

// Functions with a second result, which their last operand points to.

using Lowering = Value *(*)(Call &);

/// The second result is stored whole, so that a load of it can be forwarded.
template <Lowering First, Lowering Second, bool SecondIsInt = false>
Value *twoResults(Call &call) {
  Value *place = call.operands.pop_back_val();
  Value *first = call.perLane(First);
  if (SecondIsInt)
    call.type = call.type->getWithNewType(call.getInt32Ty());
  call.CreateStore(call.perLane(Second), place);
  return first;
}

template <const char *Function>
Value *named(Call &call) {
  return callLibrary(call, Function, call.type, call.operands);
}

constexpr char Sin[] = "sin", Cos[] = "cos", Exponent[] = "frexp_exponent", Lgamma[] = "lgamma",
               GammaSign[] = "gamma_sign", Remainder[] = "remainder", Quotient[] = "quotient";

Value *fraction(Call &call) {
  Value *result = library(call);
  APFloat belowOne(call.type->getFltSemantics(), 1);
  belowOne.next(true);
  return call.CreateSelect(call.CreateFCmpOGE(result, constant(call, 1)), ConstantFP::get(call.type, belowOne), result);
}

// Geometry.

Value *dot(Call &call) {
  Value *sum = nullptr;
  for (unsigned lane = 0; lane < laneCount(call[0]->getType()); ++lane) {
    Value *a = call.CreateExtractElement(call[0], lane), *b = call.CreateExtractElement(call[1], lane);
    sum = sum ? call.fma(a, b, sum) : call.CreateFMul(a, b);
  }
  return sum;
}

Value *cross(Call &call) {
  Value *result = Constant::getNullValue(call.type);
  auto part = [&](size_t operand, unsigned lane) { return call.CreateExtractElement(call[operand], lane % 3); };
  for (unsigned lane = 0; lane < 3; ++lane) {
    Value *a1 = part(0, lane + 1), *a2 = part(0, lane + 2), *b1 = part(1, lane + 1), *b2 = part(1, lane + 2);
    Value *forward = call.CreateFMul(a1, b2), *backward = call.CreateFMul(a2, b1);
    result = call.CreateInsertElement(result, call.CreateFSub(forward, backward), lane);
  }
  return result;
}

Value *distance(Call &call) {
  Type *wide = widened(call[0]->getType());
  Value *from = call.CreateFPExt(call[0], wide), *offset = call.CreateFSub(from, call.CreateFPExt(call[1], wide));
  return callLibrary(call, call.name == "distance" ? "length" : "fast_length", call.type, {offset});
}

// The translator gives a vector of bools as bytes.

template <CmpInst::Predicate Predicate>
Value *compare(Call &call) {
  return call.CreateZExt(call.CreateFCmp(Predicate, call[0], call.operands.back()), call.type);
}

template <CmpInst::Predicate Predicate>
Value *compareWithInfinity(Call &call) {
  Value *infinity = ConstantFP::getInfinity(call[0]->getType());
  return call.CreateZExt(call.CreateFCmp(Predicate, call.magnitude(call[0]), infinity), call.type);
}

Value *isNormal(Call &call) {
  Type *type = call[0]->getType();
  Value *least = ConstantFP::get(type, APFloat::getSmallestNormalized(type->getFltSemantics()));
  Value *isLargeEnough = call.CreateZExt(call.CreateFCmpOGE(call.magnitude(call[0]), least), call.type);
  return call.CreateAnd(isLargeEnough, compareWithInfinity<CmpInst::FCMP_OLT>(call));
}

Value *signBit(Call &call) { return call.CreateZExt(call.CreateIsNeg(call.bitsOf(call[0])), call.type); }

// clang-format off
#define KRN_LIBRARY(name) {name, PerLane, library}
#define KRN_LOOSE(name, lower) {"native_" name, PerLane, lower}, {"half_" name, PerLane, lower}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"fma", Lanewise, fusedMultiplyAdd},
    {"mad", Lanewise, fusedMultiplyAdd},
    {"fabs", Lanewise, intrinsic<Intrinsic::fabs>},
    {"copysign", Lanewise, intrinsic<Intrinsic::copysign>},
    {"floor", Lanewise, intrinsic<Intrinsic::floor>},
    {"ceil", Lanewise, intrinsic<Intrinsic::ceil>},
    {"trunc", Lanewise, intrinsic<Intrinsic::trunc>},
    {"rint", Lanewise, intrinsic<Intrinsic::rint>},
    {"fmin", Lanewise, intrinsic<Intrinsic::minnum>},
    {"fmax", Lanewise, intrinsic<Intrinsic::maxnum>},
    {"fmin_common", Lanewise, commonExtreme<Intrinsic::minnum, CmpInst::FCMP_OLT>},
    {"fmax_common", Lanewise, commonExtreme<Intrinsic::maxnum, CmpInst::FCMP_OGT>},
    {"fclamp", Lanewise, clamp},
    {"mix", Lanewise, mix},
    {"step", Lanewise, step},
    {"sqrt", Lanewise, squareRoot},
    {"nan", PerLane, quietNan},
    {"nextafter", PerLane, nextAfter},
    {"degrees", Lanewise, [](Call &call) { return call.CreateFMul(call[0], constant(call, 180 / std::numbers::pi)); }},
    {"radians", Lanewise, [](Call &call) { return call.CreateFMul(call[0], constant(call, std::numbers::pi / 180)); }},

    KRN_LIBRARY("acos"),   KRN_LIBRARY("acosh"),  KRN_LIBRARY("acospi"),  KRN_LIBRARY("asin"),  KRN_LIBRARY("asinh"),
    KRN_LIBRARY("asinpi"), KRN_LIBRARY("atan"),   KRN_LIBRARY("atan2"),   KRN_LIBRARY("atanh"), KRN_LIBRARY("atanpi"),
    KRN_LIBRARY("cbrt"),   KRN_LIBRARY("cos"),    KRN_LIBRARY("atan2pi"), KRN_LIBRARY("cosh"),  KRN_LIBRARY("cospi"),
    KRN_LIBRARY("erf"),    KRN_LIBRARY("erfc"),   KRN_LIBRARY("exp"),     KRN_LIBRARY("exp2"),  KRN_LIBRARY("exp10"),
    KRN_LIBRARY("expm1"),  KRN_LIBRARY("fdim"),   KRN_LIBRARY("fmod"),    KRN_LIBRARY("hypot"), KRN_LIBRARY("ilogb"),
    KRN_LIBRARY("ldexp"),  KRN_LIBRARY("lgamma"), KRN_LIBRARY("log"),     KRN_LIBRARY("log2"),  KRN_LIBRARY("log10"),
    KRN_LIBRARY("log1p"),  KRN_LIBRARY("logb"),   KRN_LIBRARY("maxmag"),  KRN_LIBRARY("pow"),   KRN_LIBRARY("minmag"),
    KRN_LIBRARY("pown"),   KRN_LIBRARY("powr"),   KRN_LIBRARY("rootn"),   KRN_LIBRARY("round"), KRN_LIBRARY("rsqrt"),
    KRN_LIBRARY("sign"),   KRN_LIBRARY("sin"),    KRN_LIBRARY("sinh"),    KRN_LIBRARY("sinpi"), KRN_LIBRARY("tan"),
    KRN_LIBRARY("tanh"),   KRN_LIBRARY("tanpi"),  KRN_LIBRARY("tgamma"),
    KRN_LIBRARY("remainder"), KRN_LIBRARY("smoothstep"),

    KRN_LOOSE("cos", loose),   KRN_LOOSE("sin", loose),       KRN_LOOSE("tan", loose),
    KRN_LOOSE("exp", loose),   KRN_LOOSE("exp2", loose),      KRN_LOOSE("exp10", loose),
    KRN_LOOSE("log", loose),   KRN_LOOSE("log2", loose),      KRN_LOOSE("log10", loose),
    KRN_LOOSE("powr", loose),  KRN_LOOSE("divide", quotient), KRN_LOOSE("recip", reciprocal),
    KRN_LOOSE("rsqrt", loose), KRN_LOOSE("sqrt", squareRoot),

    {"fract", Whole, twoResults<fraction, intrinsic<Intrinsic::floor>>},
    {"modf", Whole, twoResults<library, intrinsic<Intrinsic::trunc>>},
    {"sincos", Whole, twoResults<named<Sin>, named<Cos>>},
    {"frexp", Whole, twoResults<library, named<Exponent>, true>},
    {"lgamma_r", Whole, twoResults<named<Lgamma>, named<GammaSign>, true>},
    {"remquo", Whole, twoResults<named<Remainder>, named<Quotient>, true>},

    {"Dot", Whole, dot},
    {"cross", Whole, cross},
    {"length", Whole, library},    {"fast_length", Whole, library},
    {"normalize", Whole, library}, {"fast_normalize", Whole, library},
    {"distance", Whole, distance}, {"fast_distance", Whole, distance},

    {"IsNan", Lanewise, compare<CmpInst::FCMP_UNO>},
    {"Unordered", Lanewise, compare<CmpInst::FCMP_UNO>},
    {"Ordered", Lanewise, compare<CmpInst::FCMP_ORD>},
    {"LessOrGreater", Lanewise, compare<CmpInst::FCMP_ONE>},
    {"IsInf", Lanewise, compareWithInfinity<CmpInst::FCMP_OEQ>},
    {"IsFinite", Lanewise, compareWithInfinity<CmpInst::FCMP_OLT>},
    {"IsNormal", PerLane, isNormal},
    {"SignBitSet", Lanewise, signBit},
};
// clang-format on

} // namespace

std::span<const Builtin> floatBuiltins() { return Table; }

} // namespace krn::driver::builtins
