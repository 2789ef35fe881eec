// The geometric, relational, shuffle and conversion builtins.
#include "frontend/lower/builtin_lowering.h"
#include "frontend/lower/operations.h"

#include <llvm/Support/MathExtras.h>

namespace krn::frontend {
namespace {

using namespace lowering;

Value *dot(Builder &builder, Values arguments) {
  auto left = lanesOf(builder, arguments[0]), right = lanesOf(builder, arguments[1]);
  Value *sum = builder.apply(Op::FMul, {left[0], right[0]});
  for (size_t lane = 1; lane < left.size(); ++lane)
    sum = builder.apply(Op::Fma, {left[lane], right[lane], sum});
  return sum;
}

/// Without `fma`, so that the product of a vector with itself is exactly zero.
Value *cross(Builder &builder, Values arguments) {
  auto left = lanesOf(builder, arguments[0]), right = lanesOf(builder, arguments[1]);
  llvm::SmallVector<Value *, 4> lanes(left.size(), builder.constant(left[0]->type(), 0));
  for (unsigned lane = 0; lane < 3; ++lane) {
    unsigned next = (lane + 1) % 3, last = (lane + 2) % 3;
    lanes[lane] = builder.apply(Op::FSub, {builder.apply(Op::FMul, {left[next], right[last]}),
                                           builder.apply(Op::FMul, {left[last], right[next]})});
  }
  return builder.vector(lanes);
}

/// Tests the bits where it can: that holds also on a device that flushes denormals or assumes finite values.
Value *classify(Builder &builder, Builtin::Class wanted, Values arguments) {
  ir::Type type = asInteger(arguments[0]->type());
  unsigned fractionBits = type.bits() == 16 ? 10 : type.bits() == 32 ? 23 : 52;
  uint64_t allButSign = llvm::maskTrailingOnes<uint64_t>(type.bits() - 1);
  Value *infinity = builder.constant(type, allButSign >> fractionBits << fractionBits);
  auto magnitude = [&](Value *value) {
    return builder.apply(Op::And, {bitsOf(builder, value), builder.constant(type, allButSign)});
  };
  auto isNan = [&](Value *value) { return builder.apply(Op::ULt, {infinity, magnitude(value)}); };
  Value *first = arguments.front(), *second = arguments.back();
  switch (wanted) {
  case Builtin::Finite: return builder.apply(Op::ULt, {magnitude(first), infinity});
  case Builtin::Infinite: return builder.apply(Op::Eq, {magnitude(first), infinity});
  case Builtin::NotANumber: return isNan(first);
  case Builtin::SignBit: return isNegative(builder, bitsOf(builder, first));
  case Builtin::Unordered: return builder.apply(Op::Or, {isNan(first), isNan(second)});
  case Builtin::Ordered: return builder.logicalNot(classify(builder, Builtin::Unordered, arguments));
  case Builtin::LessOrGreater:
    return builder.apply(Op::Or, {builder.apply(Op::FLt, {first, second}), builder.apply(Op::FLt, {second, first})});
  case Builtin::Normal: break;
  }
  Value *leastNormal = builder.constant(type, uint64_t(1) << fractionBits);
  return builder.apply(Op::And, {builder.apply(Op::ULe, {leastNormal, magnitude(first)}),
                                 classify(builder, Builtin::Finite, arguments)});
}

Value *anyOrAll(Builder &builder, Op combine, Value *vector) {
  Value *result = nullptr;
  for (Value *lane : lanesOf(builder, vector))
    result = result ? builder.apply(combine, {result, lane}) : lane;
  return isNegative(builder, result);
}

Value *select(Builder &builder, Values arguments) {
  Value *mask = arguments[2];
  Value *takesSecond = mask->type().isVector() ? isNegative(builder, mask)
                                               : builder.apply(Op::Ne, {mask, builder.constant(mask->type(), 0)});
  return builder.apply(Op::Select, {takesSecond, arguments[1], arguments[0]});
}

Value *bitSelect(Builder &builder, Values arguments) {
  Value *first = bitsOf(builder, arguments[0]);
  Value *difference = builder.apply(Op::Xor, {first, bitsOf(builder, arguments[1])});
  Value *flips = builder.apply(Op::And, {difference, bitsOf(builder, arguments[2])});
  return bitcast(builder, builder.apply(Op::Xor, {first, flips}), arguments[0]->type());
}

/// Only the picking is done lane by lane, so that a code generator can see one permutation in it.
Value *shuffle(Builder &builder, Values arguments) {
  unsigned count = arguments[0]->type().lanes();
  Value *mask = arguments.back();
  auto masked = [&](unsigned bits) { return builder.apply(Op::And, {mask, builder.constant(mask->type(), bits)}); };
  auto indices = lanesOf(builder, masked(count - 1));
  auto pickFrom = [&](Value *source) {
    llvm::SmallVector<Value *, 16> lanes;
    for (Value *index : indices)
      lanes.push_back(builder.apply(Op::Extract, {source, builder.resize(index, ir::I32, ir::Sign::Unsigned)}));
    return builder.vector(lanes);
  };
  Value *picked = pickFrom(arguments[0]);
  if (arguments.size() == 2)
    return picked;
  Value *isInFirst = builder.apply(Op::Eq, {masked(count), builder.constant(mask->type(), 0)});
  return builder.apply(Op::Select, {isInFirst, picked, pickFrom(arguments[1])});
}

/// Clamps an integer, in its own type, to the range of another.
Value *saturate(Builder &builder, Value *value, const Type *from, const Type *to) {
  auto highest = [](const Type *type) { return llvm::maskTrailingOnes<uint64_t>(type->bits() - type->isSigned()); };
  if (from->isSigned() && (!to->isSigned() || to->bits() < from->bits()))
    value = builder.apply(Op::SMax, {value, builder.constant(from->ir, to->isSigned() ? ~highest(to) : 0)});
  if (highest(to) < highest(from))
    value = builder.apply(from->isSigned() ? Op::SMin : Op::UMin, {value, builder.constant(from->ir, highest(to))});
  return value;
}

Value *convertExplicitly(Builder &builder, const Builtin &builtin, Value *value, const Type *from, const Type *to) {
  using ir::Rounding;
  if (from->isInteger() && to->isInteger() && builtin.saturate)
    value = saturate(builder, value, from, to);
  bool dropsFraction = from->isFloat() && to->isInteger();
  if (dropsFraction && builtin.rounding != Rounding::Default && builtin.rounding != Rounding::TowardZero)
    value = builder.apply(builtin.rounding == Rounding::Up     ? Op::Ceil
                          : builtin.rounding == Rounding::Down ? Op::Floor
                                                               : Op::Rint,
                          value);
  Value *result = convert(builder, value, from, to);
  bool rounds = to->isFloat() && (from->isInteger() || from->bits() > to->bits());
  if (dropsFraction)
    ir::cast<ir::Instruction>(result)->saturate = builtin.saturate;
  else if (rounds && builtin.rounding != Rounding::NearestEven)
    ir::cast<ir::Instruction>(result)->rounding = builtin.rounding;
  return result;
}

/// A vector of three has the size of four, and so goes through that.
Value *reinterpret(Builder &builder, Value *value, ir::Type to) {
  if (value->type().lanes() == to.lanes())
    return bitcast(builder, value, to);
  if (value->type().lanes() == 3) {
    auto lanes = lanesOf(builder, value);
    lanes.push_back(builder.constant(lanes[0]->type(), 0));
    value = builder.vector(lanes);
  }
  if (to.lanes() != 3)
    return bitcast(builder, value, to);
  return builder.vector(Values(lanesOf(builder, bitcast(builder, value, to.withLanes(4)))).drop_back());
}

} // namespace

Value *lowerComputation(Builder &builder, const BuiltinCall &call, Values arguments) {
  const Builtin &builtin = *call.builtin;
  auto relation = [&](Value *truth) {
    return builder.resize(truth, call.type->ir, call.type->isVector() ? ir::Sign::Signed : ir::Sign::Unsigned);
  };
  switch (builtin.form) {
  case Form::Dot: return dot(builder, arguments);
  case Form::Cross: return cross(builder, arguments);
  case Form::Compare:
    return relation(builder.apply(builtin.op, {arguments[*builtin.immediate], arguments[1 - *builtin.immediate]}));
  case Form::Classify: return relation(classify(builder, Builtin::Class(*builtin.immediate), arguments));
  case Form::AnyOrAll: return relation(anyOrAll(builder, builtin.op, arguments[0]));
  case Form::Select: return select(builder, arguments);
  case Form::BitSelect: return bitSelect(builder, arguments);
  case Form::Shuffle: return shuffle(builder, arguments);
  case Form::Convert: return convertExplicitly(builder, builtin, arguments[0], call.arguments[0]->type, call.type);
  case Form::Reinterpret: return reinterpret(builder, arguments[0], call.type->ir);
  default: throw InternalError("a builtin has no lowering");
  }
}

} // namespace krn::frontend
