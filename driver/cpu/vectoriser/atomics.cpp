// Widens atomic updates.
#include "driver/cpu/vectoriser/addresses.h"

#include "driver/cpu/calls.h"

#include <llvm/Analysis/VectorUtils.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

Value *update(Lanes &lanes, const AtomicRMWInst &model, Value *address, Value *operand) {
  Instruction *copy = model.clone();
  copy->setOperand(0, address);
  copy->setOperand(1, operand);
  return lanes.Insert(copy);
}

/// Does the updates that all lanes make of one integer as one.
Value *combineUpdates(Lanes &lanes, AtomicRMWInst &atomic) {
  const AtomicRMWInst::BinOp kind = atomic.getOperation();
  const bool isSum = kind == AtomicRMWInst::Add || kind == AtomicRMWInst::Sub;
  Value *operands = lanes.wide(atomic.getValOperand()), *zero = Constant::getNullValue(operands->getType());
  if (lanes.mask) { // An inactive lane does nothing, or what an active one does anyway.
    Value *idle = isSum || kind == AtomicRMWInst::Xor
                      ? zero
                      : lanes.CreateVectorSplat(lanes.width, lanes.CreateExtractElement(operands, lanes.firstActive()));
    operands = lanes.CreateSelect(lanes.mask, operands, idle);
  }
  Value *total = nullptr;
  switch (kind) {
  case AtomicRMWInst::Add:
  case AtomicRMWInst::Sub: total = lanes.CreateAddReduce(operands); break;
  case AtomicRMWInst::And: total = lanes.CreateAndReduce(operands); break;
  case AtomicRMWInst::Or: total = lanes.CreateOrReduce(operands); break;
  case AtomicRMWInst::Xor: total = lanes.CreateXorReduce(operands); break;
  case AtomicRMWInst::Min:
  case AtomicRMWInst::UMin: total = lanes.CreateIntMinReduce(operands, kind == AtomicRMWInst::Min); break;
  default: total = lanes.CreateIntMaxReduce(operands, kind == AtomicRMWInst::Max); break;
  }
  Value *old = update(lanes, atomic, atomic.getPointerOperand(), total);
  if (atomic.use_empty())
    return nullptr;

  Value *sums = operands; // Of each lane's operand and those before it.
  for (unsigned distance = 1; distance < lanes.width; distance *= 2)
    sums = lanes.CreateAdd(
        sums, lanes.CreateShuffleVector(zero, sums, createSequentialMask(lanes.width - distance, lanes.width, 0)));
  Value *before = lanes.CreateSub(sums, operands);
  return lanes.CreateBinOp(kind == AtomicRMWInst::Add ? Instruction::Add : Instruction::Sub,
                           lanes.CreateVectorSplat(lanes.width, old), before);
}

Value *updateEach(Lanes &lanes, AtomicRMWInst &atomic) {
  Addresses addresses = Addresses::of(lanes, atomic.getPointerOperand());
  addresses.prepareLanes(lanes);
  Value *operands = lanes.wide(atomic.getValOperand()), *results = UndefValue::get(operands->getType());
  for (unsigned lane = 0; lane < lanes.width; ++lane) {
    Value *address = addresses.ofLane(lanes, lane);
    results = lanes.CreateInsertElement(
        results, update(lanes, atomic, address, lanes.CreateExtractElement(operands, lane)), lane);
  }
  return atomic.use_empty() ? nullptr : results;
}

} // namespace

bool areUpdatesCombined(const AtomicRMWInst &update) {
  using enum AtomicRMWInst::BinOp;
  return is_contained({Add, Sub}, update.getOperation()) ||
         (update.use_empty() && is_contained({And, Or, Xor, Min, UMin, Max, UMax}, update.getOperation()));
}

Value *widenAtomic(Lanes &lanes, AtomicRMWInst &atomic) {
  if (lanes.shapes.isUniform(atomic.getPointerOperand()) && areUpdatesCombined(atomic))
    return combineUpdates(lanes, atomic);
  auto inLoop = [&] { return replicate(lanes, atomic); };
  if (!staysInThread(atomic)) // Beside a bus lock, a loop costs nothing.
    return inLoop();
  return lanes.choose(lanes.all(lanes.mask), [&] { return updateEach(lanes, atomic); }, inLoop, false);
}

} // namespace krn::driver::cpu
