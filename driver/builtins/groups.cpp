// The builtins that a whole sub-group or a whole work-group calls, according to their first operand.
#include "driver/builtins/groups.h"

#include <llvm/ADT/StringSwitch.h>
#include <spirv/unified1/spirv.hpp>

namespace krn::driver::builtins {

using namespace llvm;
using Update = AtomicRMWInst;

namespace {

bool isWorkGroup(const Call &call) {
  if (call.literal(0) != spv::ScopeWorkgroup && call.literal(0) != spv::ScopeSubgroup)
    call.refuse("is supported only for work-groups and sub-groups");
  return call.literal(0) == spv::ScopeWorkgroup;
}

Value *combine(Call &call, Value *value, uint64_t operation) {
  if (operation > spv::GroupOperationExclusiveScan)
    call.refuse("supports only reductions and scans");
  return (isWorkGroup(call) ? combineInWorkGroup : combineInSubGroup)(call, value, Combiner::of(call), operation);
}

Value *arithmetic(Call &call) { return combine(call, call[2], call.literal(1)); }

Value *vote(Call &call) {
  return call.CreateIsNotNull(combine(call, call.CreateZExt(call[1], call.getInt32Ty()), spv::GroupOperationReduce));
}

/// The id is a vector in a work-group of several dimensions, which is no reason to split it by lane.
Value *broadcast(Call &call) {
  Value *id = call.operands.pop_back_val();
  if (isWorkGroup(call))
    return call.perLane([&](Call &lane) { return broadcastInWorkGroup(lane, lane[1], id); });
  if (id->getType()->isVectorTy())
    call.refuse("needs a scalar id in a sub-group");
  return call.perLane([&](Call &lane) { return shuffle(lane, lane[1], id, Members::All); });
}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"GroupBroadcast", Whole, broadcast}, {"GroupAll", Whole, vote},          {"GroupAny", Whole, vote},
    {"GroupIAdd", PerLane, arithmetic},   {"GroupFAdd", PerLane, arithmetic}, {"GroupSMin", PerLane, arithmetic},
    {"GroupSMax", PerLane, arithmetic},   {"GroupUMin", PerLane, arithmetic}, {"GroupUMax", PerLane, arithmetic},
    {"GroupFMin", PerLane, arithmetic},   {"GroupFMax", PerLane, arithmetic},
};

} // namespace

Combiner Combiner::of(const Call &call) {
  return {StringSwitch<Update::BinOp>(call.name)
              .EndsWith("IAdd", Update::Add)
              .EndsWith("FAdd", Update::FAdd)
              .EndsWith("SMin", Update::Min)
              .EndsWith("UMin", Update::UMin)
              .EndsWith("FMin", Update::FMin)
              .EndsWith("SMax", Update::Max)
              .EndsWith("UMax", Update::UMax)
              .EndsWith("FMax", Update::FMax)
              .EndsWith("And", Update::And)
              .EndsWith("All", Update::And)
              .EndsWith("Or", Update::Or)
              .EndsWith("Any", Update::Or)
              .EndsWith("Xor", Update::Xor)
              .Default(Update::BAD_BINOP)};
}

Value *Combiner::apply(Call &call, Value *a, Value *b) const {
  switch (operation) {
  case Update::Add: return call.CreateAdd(a, b);
  case Update::FAdd: return call.CreateFAdd(a, b);
  case Update::Min: return call.CreateBinaryIntrinsic(Intrinsic::smin, a, b);
  case Update::UMin: return call.CreateBinaryIntrinsic(Intrinsic::umin, a, b);
  case Update::FMin: return call.CreateMinNum(a, b);
  case Update::Max: return call.CreateBinaryIntrinsic(Intrinsic::smax, a, b);
  case Update::UMax: return call.CreateBinaryIntrinsic(Intrinsic::umax, a, b);
  case Update::FMax: return call.CreateMaxNum(a, b);
  case Update::And: return call.CreateAnd(a, b);
  case Update::Or: return call.CreateOr(a, b);
  case Update::Xor: return call.CreateXor(a, b);
  default: return a->getType()->isIntegerTy() ? call.CreateMul(a, b) : call.CreateFMul(a, b);
  }
}

Constant *Combiner::identity(Type *type) const {
  const unsigned bits = type->getScalarSizeInBits();
  switch (operation) {
  case Update::Min: return ConstantInt::get(type, APInt::getSignedMaxValue(bits));
  case Update::Max: return ConstantInt::get(type, APInt::getSignedMinValue(bits));
  case Update::UMin:
  case Update::And: return Constant::getAllOnesValue(type);
  case Update::FMin:
  case Update::FMax: return ConstantFP::getInfinity(type, operation == Update::FMax);
  case Update::BAD_BINOP: return type->isIntegerTy() ? ConstantInt::get(type, 1) : ConstantFP::get(type, 1);
  default: return Constant::getNullValue(type);
  }
}

std::span<const Builtin> groupBuiltins() { return Table; }

} // namespace krn::driver::builtins
