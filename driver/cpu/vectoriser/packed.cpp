// Widens the operations on short vectors that repack.cpp leaves.
#include "driver/cpu/vectoriser/packed.h"

#include "driver/cpu/vectoriser/records.h"
#include "driver/llvm/versions.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr const char *PackedMark = "krn.packed";

/// Repeats `picks` for each lane, `step` further on each time. A spare slot repeats the last pick.
SmallVector<int> forEachLane(ArrayRef<int> picks, unsigned step, unsigned width) {
  SmallVector<int> all;
  for (unsigned lane = 0; lane < width; ++lane)
    for (unsigned slot = 0; slot < slotsOf(picks.size()); ++slot)
      all.push_back(picks[std::min<size_t>(slot, picks.size() - 1)] + lane * step);
  return all;
}

Value *shuffleFields(Lanes &lanes, ShuffleVectorInst &shuffle) {
  const int fields = fieldsOf(shuffle.getOperand(0)->getType()), slots = slotsOf(fields);
  SmallVector<int> picks;
  for (const int pick : shuffle.getShuffleMask())
    picks.push_back(pick < fields ? std::max(pick, 0) : pick - fields + slots * lanes.width);
  Value *first = packedFormOf(lanes, shuffle.getOperand(0)), *second = packedFormOf(lanes, shuffle.getOperand(1));
  return lanes.CreateShuffleVector(first, second, forEachLane(picks, slots, lanes.width));
}

} // namespace

bool isFieldwise(const Instruction &instruction) {
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return isTriviallyVectorizable(call->getIntrinsicID()) && call->getIntrinsicID() != Intrinsic::powi &&
           !call->getType()->isAggregateType();
  if (isa<CastInst>(instruction))
    return !instruction.getOperand(0)->getType()->isVectorTy();
  return isa<UnaryOperator, BinaryOperator, CmpInst, SelectInst, FreezeInst>(instruction) && !instruction.isIntDivRem();
}

User::op_range inputsOf(Instruction &instruction) {
  return isa<CallInst>(instruction) ? cast<CallInst>(instruction).args() : instruction.operands();
}

bool mayStayScalar(const Use &operand) {
  if (const auto *call = dyn_cast<IntrinsicInst>(operand.getUser()))
    return isVectorIntrinsicWithScalarOpAtArg(call->getIntrinsicID(), operand.getOperandNo());
  return isa<SelectInst>(operand.getUser()) && operand.getOperandNo() == 0;
}

Instruction *createFieldwise(IRBuilderBase &builder, const Instruction &model, ArrayRef<Value *> operands,
                             unsigned count) {
  Type *type = FixedVectorType::get(model.getType()->getScalarType(), count);
  const auto *call = dyn_cast<IntrinsicInst>(&model);
  if (!call) {
    Instruction *copy = model.clone();
    for (Use &operand : copy->operands())
      operand.set(operands[operand.getOperandNo()]);
    copy->mutateType(type);
    copy->dropPoisonGeneratingFlags();
    copy->dropUnknownNonDebugMetadata();
    return builder.Insert(copy, model.getName());
  }
  const Intrinsic::ID id = call->getIntrinsicID();
  SmallVector<Value *> arguments(operands.begin(), operands.end());
  if (id == Intrinsic::abs || id == Intrinsic::ctlz || id == Intrinsic::cttz)
    arguments[1] = builder.getFalse(); // No poison.
  SmallVector<Type *> overloads;
  if (isOverloadedOnResult(id))
    overloads.push_back(type);
  for (unsigned index = 0; index < arguments.size(); ++index)
    if (isVectorIntrinsicWithOverloadTypeAtArg(id, index))
      overloads.push_back(arguments[index]->getType());
  Function *function = Intrinsic::getDeclaration(builder.GetInsertBlock()->getModule(), id, overloads);
  Instruction *copy = builder.CreateCall(function, arguments);
  copy->copyIRFlags(call);
  copy->dropPoisonGeneratingFlags();
  return copy;
}

Instruction *markPacked(Instruction *operation) {
  operation->setMetadata(PackedMark, MDNode::get(operation->getContext(), {}));
  return operation;
}

bool isPacked(const Value *operation) {
  const auto *instruction = dyn_cast<Instruction>(operation);
  return instruction && operation->getType()->isVectorTy() && !operation->getType()->isPtrOrPtrVectorTy() &&
         (isa<PHINode, SelectInst>(instruction) || instruction->hasMetadata(PackedMark));
}

bool loadsPacked(const Value *value) {
  return isa<LoadInst>(value) && value->getType()->isVectorTy() && !value->getType()->isPtrOrPtrVectorTy() &&
         any_of(value->users(), [](const User *user) { return isa<StoreInst>(user) || isPacked(user); });
}

Value *packedFormOf(Lanes &lanes, Value *record) {
  if (Value *packed = lanes.packed.lookup(record))
    return packed;
  if (lanes.shapes.isUniform(record))
    return lanes.CreateShuffleVector(
        record, forEachLane(createSequentialMask(0, fieldsOf(record->getType()), 0), 0, lanes.width));
  return padRecords(lanes, record->getType(), joinRecords(lanes, record->getType(), lanes.wide(record)));
}

Value *setPacked(Lanes &lanes, Instruction &operation, Value *packed) {
  lanes.packed[&operation] = packed;
  return all_of(operation.users(), isPacked) ? nullptr : splitRecords(lanes, operation.getType(), packed);
}

Value *widenPacked(Lanes &lanes, Instruction &operation) {
  if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&operation))
    return setPacked(lanes, operation, shuffleFields(lanes, *shuffle));
  const unsigned slots = slotsOf(fieldsOf(operation.getType()));
  SmallVector<Value *> operands;
  for (Value *operand : inputsOf(operation))
    operands.push_back(operand->getType()->isVectorTy() ? packedFormOf(lanes, operand)
                       : lanes.shapes.isUniform(operand)
                           ? operand
                           : lanes.CreateShuffleVector(lanes.wide(operand), createReplicatedMask(slots, lanes.width)));
  return setPacked(lanes, operation, createFieldwise(lanes, operation, operands, slots * lanes.width));
}

} // namespace krn::driver::cpu
