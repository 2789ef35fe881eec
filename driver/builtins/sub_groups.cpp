// Shuffles, broadcasts, reductions and scans within a sub-group, all built on one 32-bit shuffle.
#include "driver/builtins/call.h"
#include "driver/builtins/primitives.h"

#include <spirv/unified1/spirv.hpp>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

Value *ownLane(Call &call) { return call.query(primitive::SubGroupLocalId, call.getInt32Ty()); }
Value *laneOperand(Call &call) { return call.CreateZExtOrTrunc(call.operands.back(), call.getInt32Ty()); }

Value *shuffle(Call &call, Value *value, Value *from) {
  Value *bits = call.bitsOf(value), *result = Constant::getNullValue(bits->getType());
  for (unsigned shift = 0; shift < bits->getType()->getIntegerBitWidth(); shift += 32) {
    Value *word = call.CreateZExtOrTrunc(shift ? call.CreateLShr(bits, shift) : bits, call.getInt32Ty());
    word = call.convergent(primitive::SubGroupShuffle, call.getInt32Ty(), {word, from});
    word = call.CreateZExtOrTrunc(word, bits->getType());
    result = shift ? call.CreateOr(result, call.CreateShl(word, shift)) : word;
  }
  return call.CreateBitCast(result, value->getType());
}

/// The operand after the scope.
Value *firstOperand(Call &call) {
  if (call.literal(0) != spv::ScopeSubgroup)
    call.refuse("is supported only for sub-groups, not for work-groups");
  return call[1];
}

Value *shuffleFrom(Call &call) {
  Value *value = firstOperand(call);
  return shuffle(call, value, laneOperand(call));
}

template <Instruction::BinaryOps Operation>
Value *shuffleRelative(Call &call) {
  Value *value = firstOperand(call), *lane = ownLane(call);
  return shuffle(call, value, call.CreateBinOp(Operation, lane, laneOperand(call)));
}

using Combine = Value *(*)(Call &, Value *, Value *);

/// In step k each work-item takes in the partial result of the one 2^k below it.
Value *inclusiveScan(Call &call, Value *value, Combine combine) {
  Value *lane = ownLane(call), *width = call.query(primitive::MaxSubGroupSize, call.getInt32Ty());
  Call::State state{call.getInt32(1), value};
  call.loop(
      state, [&](const Call::State &now) { return call.CreateICmpULT(now[0], width); },
      [&](const Call::State &now) -> Call::State {
        Value *combined = combine(call, shuffle(call, now[1], call.CreateSub(lane, now[0])), now[1]);
        return {call.CreateShl(now[0], 1), call.CreateSelect(call.CreateICmpUGE(lane, now[0]), combined, now[1])};
      });
  return state[1];
}

Value *reduce(Call &call, Value *value, Combine combine) {
  Value *last = call.CreateSub(call.query(primitive::SubGroupSize, call.getInt32Ty()), call.getInt32(1));
  return shuffle(call, inclusiveScan(call, value, combine), last);
}

/// The operands are the scope, the group operation and the value.
Value *collect(Call &call, Combine combine, Constant *identity) {
  firstOperand(call);
  switch (call.literal(1)) {
  case spv::GroupOperationReduce: return reduce(call, call[2], combine);
  case spv::GroupOperationInclusiveScan: return inclusiveScan(call, call[2], combine);
  case spv::GroupOperationExclusiveScan: {
    Value *lane = ownLane(call), *scan = inclusiveScan(call, call[2], combine);
    Value *below = shuffle(call, scan, call.CreateSub(lane, call.getInt32(1)));
    return call.CreateSelect(call.CreateIsNull(lane), identity, below);
  }
  default: call.refuse("supports only reductions and scans");
  }
}

template <Instruction::BinaryOps Operation>
Value *binary(Call &call, Value *a, Value *b) {
  return call.CreateBinOp(Operation, a, b);
}

template <Intrinsic::ID Operation>
Value *choose(Call &call, Value *a, Value *b) {
  return call.CreateBinaryIntrinsic(Operation, a, b);
}

template <Instruction::BinaryOps Add>
Value *sum(Call &call) {
  return collect(call, binary<Add>, Constant::getNullValue(call.type));
}

template <Intrinsic::ID Operation, APInt (*Identity)(unsigned)>
Value *integerExtreme(Call &call) {
  return collect(call, choose<Operation>, call.getInt(Identity(call.type->getScalarSizeInBits())));
}

template <Intrinsic::ID Operation>
Value *floatExtreme(Call &call) {
  return collect(call, choose<Operation>, ConstantFP::getInfinity(call.type, Operation == Intrinsic::maxnum));
}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"GroupBroadcast", PerLane, shuffleFrom},
    {"GroupNonUniformBroadcast", PerLane, shuffleFrom},
    {"GroupNonUniformShuffle", PerLane, shuffleFrom},
    {"GroupNonUniformShuffleXor", PerLane, shuffleRelative<Instruction::Xor>},
    {"GroupNonUniformShuffleUp", PerLane, shuffleRelative<Instruction::Sub>},
    {"GroupNonUniformShuffleDown", PerLane, shuffleRelative<Instruction::Add>},
    {"SubgroupShuffleINTEL", PerLane, [](Call &call) { return shuffle(call, call[0], call[1]); }},
    {"SubgroupShuffleXorINTEL", PerLane,
     [](Call &call) { return shuffle(call, call[0], call.CreateXor(ownLane(call), call[1])); }},
    {"GroupAll", Whole, [](Call &call) { return reduce(call, firstOperand(call), binary<Instruction::And>); }},
    {"GroupAny", Whole, [](Call &call) { return reduce(call, firstOperand(call), binary<Instruction::Or>); }},
    {"GroupIAdd", PerLane, sum<Instruction::Add>},
    {"GroupFAdd", PerLane, sum<Instruction::FAdd>},
    {"GroupSMin", PerLane, integerExtreme<Intrinsic::smin, APInt::getSignedMaxValue>},
    {"GroupSMax", PerLane, integerExtreme<Intrinsic::smax, APInt::getSignedMinValue>},
    {"GroupUMin", PerLane, integerExtreme<Intrinsic::umin, APInt::getMaxValue>},
    {"GroupUMax", PerLane, integerExtreme<Intrinsic::umax, APInt::getMinValue>},
    {"GroupFMin", PerLane, floatExtreme<Intrinsic::minnum>},
    {"GroupFMax", PerLane, floatExtreme<Intrinsic::maxnum>},
};

} // namespace

std::span<const Builtin> subGroupBuiltins() { return Table; }

} // namespace krn::driver::builtins
