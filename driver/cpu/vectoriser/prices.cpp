// The price list. Its cases follow those of the widener.
#include "driver/cpu/vectoriser/prices.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/callees.h"
#include "driver/cpu/vectoriser/one_item.h"
#include "driver/cpu/vectoriser/packed.h"
#include "driver/cpu/vectoriser/records.h"
#include "driver/cpu/vectoriser/windows.h"
#include "driver/kernel_info.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr double ScalarStep = 0.25, VectorStep = 0.35, FloatStep = 0.5, Shuffle = 0.6;
constexpr double Load = 0.45, Store = 0.7, Division = 5, MathCall = 30, LockedUpdate = 20, Tally = 2.5;
constexpr double ContestedUpdate = 100; ///< Of an address that all threads want.
// For each lane of an access whose lanes are not neighbours.
constexpr double LaneLoad = 1.5, NativeLaneLoad = 1, WindowLoad = 0.6, LaneStore = 1.5;
/// With 512-bit registers one port does all the moving between lanes, which then takes this many times as long.
constexpr double OneShufflePort = 1.5;
/// What each further lane adds to those, as a share: the more places a vector touches, the fewer stay in the cache.
constexpr double Crowding = 0.02;
/// For each lane of an instruction that has no vector form, beyond its scalar price.
constexpr double Replication = 3;
/// A vector's stride is taken to break once in this many work-items, at an edge of the data.
constexpr double ItemsBetweenEdges = 512;

bool isExtendedWord(const Value *value) {
  const auto *constant = dyn_cast<ConstantInt>(value);
  return constant ? constant->getValue().isIntN(31) : isa<ZExtInst, SExtInst>(value);
}

bool isIndexMask(const Value *value) {
  return Operator::getOpcode(value) == Instruction::And &&
         all_of(value->users(), [](const User *user) { return isa<ExtractElementInst>(user); });
}

/// Whether all that comes of it are fields of other vectors, or the choice of them.
bool onlyFeedsVectors(const Value *field) {
  return all_of(field->users(), [](const User *user) {
    return isa<InsertElementInst>(user) ||
           ((isa<ExtractElementInst, ZExtInst>(user) || isIndexMask(user)) && onlyFeedsVectors(user));
  });
}

/// Of a value that has a stride.
bool isWantedInEachLane(const Value &value, const Shapes &shapes, unsigned depth = 0) {
  constexpr unsigned MostDepth = 4;
  return any_of(value.users(), [&](const User *user) {
    return getLoadStorePointerOperand(user) != &value &&
           (!shapes.of(user).hasStride() || (depth < MostDepth && isWantedInEachLane(*user, shapes, depth + 1)));
  });
}

/// Whether it becomes part of another instruction, as an address and its extended index do of an access.
bool isFree(const Instruction &instruction) {
  // The first of a row of insertions stands for the broadcast or the shuffle that they make.
  if (isa<InsertElementInst>(instruction)) {
    const auto *before = dyn_cast<InsertElementInst>(instruction.getOperand(0));
    return before &&
           (before->getOperand(1) == instruction.getOperand(1) || isa<ExtractElementInst>(instruction.getOperand(1)));
  }
  if (isa<ExtractElementInst>(instruction) || isIndexMask(&instruction))
    return onlyFeedsVectors(&instruction);
  if (isa<SExtInst, ZExtInst>(instruction))
    return all_of(instruction.users(), [](const User *user) { return isa<GetElementPtrInst>(user); });
  return isa<PHINode, GetElementPtrInst, BitCastInst, AddrSpaceCastInst, FreezeInst, AllocaInst, ExtractValueInst,
             InsertValueInst>(instruction) ||
         isQuery(&instruction) || isParameter(&instruction);
}

} // namespace

bool divides(const Instruction &instruction) {
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  return instruction.getOpcode() == Instruction::FDiv ||
         (intrinsic && intrinsic->getIntrinsicID() == Intrinsic::sqrt) ||
         (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1)));
}

unsigned Prices::registersFor(const Type *type, unsigned lanes) const {
  const unsigned bits = type->isPointerTy() ? 64 : type->getScalarSizeInBits();
  const bool isMask = bits <= 1; // Without mask registers, it is as wide as what was compared.
  return divideCeil(lanes * (isMask ? 32 : bits), 32 * machine_.lanes);
}

unsigned Prices::registers(const Value &value) const {
  const Type *type = value.getType();
  if (type->isVoidTy() || type->isPointerTy() || (type->isIntOrIntVectorTy(1) && machine_.hasMaskRegisters))
    return 0;
  if (width_ == 1 || shapes_.of(&value).hasStride())
    return type->isIntegerTy() ? 0 : width_ == 1 ? registersFor(type, fieldsOf(type)) : 1;
  return isPacked(&value) || loadsPacked(&value) ? registersFor(type, width_ * slotsOf(fieldsOf(type)))
                                                 : fieldsOf(type) * registersFor(type, width_);
}

Shape Prices::shapeOfAddress(const Instruction &access) const {
  const Value *pointer = getLoadStorePointerOperand(&access);
  if (!isa<AllocaInst>(shapes_.withoutUniformSteps(pointer)))
    return shapes_.of(pointer);
  const Type *type = getLoadStoreType(const_cast<Instruction *>(&access));
  return {Shape::Strided, static_cast<int64_t>(fieldsOf(type) * type->getScalarSizeInBits() / 8)};
}

double Prices::ofScalar(const Instruction &instruction) const {
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) && !staysInThread(instruction))
    return shapes_.isUniform(instruction.getOperand(0)) ? ContestedUpdate : LockedUpdate;
  if (instruction.isAtomic())
    return instruction.hasMetadata(TallyMark) ? Tally : Load + Store;
  if (isa<LoadInst, StoreInst>(instruction))
    return isa<LoadInst>(instruction) ? Load : Store;
  if (divides(instruction))
    return Division;
  if (isa<IntrinsicInst>(instruction) && instruction.getOperand(0)->getType()->isVectorTy() &&
      !instruction.getType()->isVectorTy())
    return 2 * Shuffle; // A reduction.
  if (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction))
    return isMath(&instruction) ? MathCall : Replication;
  const bool isFloat = instruction.getType()->isFloatingPointTy() || isa<FCmpInst, FPToSIInst, FPToUIInst>(instruction);
  return isFloat || instruction.isTerminator() ? FloatStep : instruction.isIntDivRem() ? 4 * ScalarStep : ScalarStep;
}

double Prices::ofVector(const Instruction &instruction, unsigned lanes) const {
  const Type *type = instruction.getType(),
             *from = instruction.getNumOperands() ? instruction.getOperand(0)->getType() : type;
  const double count = std::max(registersFor(type, lanes), registersFor(from, lanes));
  const bool isLong = type->isIntOrIntVectorTy(64);
  if (instruction.isIntDivRem()) // The widener does those of up to 32 bits in doubles. Others go lane by lane.
    return isLong || (width_ == 1 && divides(instruction))
               ? lanes * (ofScalar(instruction) + 1)
               : count * (divides(instruction) ? 3 * Division : 8 * VectorStep);
  if (divides(instruction) || isMath(&instruction))
    return count * ofScalar(instruction);
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction);
      update && shapes_.isUniform(update->getPointerOperand()) && areUpdatesCombined(*update))
    return ofScalar(instruction) + 2 * Log2_32(lanes) * Shuffle;
  if (instruction.isAtomic() || (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction)))
    return lanes * (ofScalar(instruction) + (instruction.isAtomic() ? 1 : Replication));
  if (isa<CastInst, ShuffleVectorInst>(instruction))
    return count * Shuffle;
  if (instruction.getOpcode() == Instruction::Mul && isLong && !machine_.hasMaskRegisters &&
      !all_of(instruction.operand_values(), isExtendedWord))
    return count * 6 * VectorStep;
  return count * (type->isFPOrFPVectorTy() || isa<SelectInst, IntrinsicInst>(instruction) ? FloatStep : VectorStep);
}

double Prices::ofAccess(const Instruction &access) const {
  const Type *type = getLoadStoreType(const_cast<Instruction *>(&access));
  const bool isLoad = isa<LoadInst>(access);
  const Shape shape = shapeOfAddress(access);
  if (width_ == 1 || shape.isUniform())
    return ofScalar(access) * (width_ == 1 ? registersFor(type, fieldsOf(type)) : fieldsOf(type));

  const int64_t bytes = divideCeil(fieldsOf(type) * type->getScalarSizeInBits(), 8);
  const double count = registersFor(type, width_ * fieldsOf(type));
  const bool staysPacked =
      isLoad ? loadsPacked(&access) &&
                   none_of(access.users(), [](const User *user) { return isa<ExtractElementInst>(user); })
             : isPacked(access.getOperand(0)) || loadsPacked(access.getOperand(0));
  double arranging = fieldsOf(type) == 3 ? count * Shuffle : 0;
  if (fieldsOf(type) > 1 && !staysPacked) {
    arranging = bytes <= 4 ? 0.5 * count : 3 * count * Shuffle;
    if (type->getScalarSizeInBits() < 32)
      arranging += fieldsOf(type) * divideCeil(width_, machine_.lanes) * (VectorStep + Shuffle);
  }
  const double contention = machine_.lanes == 16 ? OneShufflePort : 1;
  const bool isNative = isLoad && machine_.hasMaskRegisters && bytes <= 8 && (bytes >= 3 || !shape.hasStride());
  const double each = isNative ? NativeLaneLoad : contention * (isLoad ? LaneLoad : LaneStore);
  double moving = width_ * each * divideCeil(bytes, 16) * (1 + Crowding * (width_ - 1.0 * machine_.lanes));
  if (!isLoad && !isPowerOf2_64(bytes)) // Each record takes two stores.
    moving *= 2;
  if (suitsWindows(access, shapes_, machine_, width_))
    moving = width_ * WindowLoad * (bytes == 3 ? 2 : 1);
  if (shape.hasStride() && -bytes <= shape.stride && shape.stride <= (isLoad ? 4 : 1) * bytes)
    moving = std::min(moving, count * std::max(1.0, 1.0 * std::abs(shape.stride) / bytes) *
                                  (ofScalar(access) + (shape.stride == bytes ? 0 : Shuffle)));
  if (shape.kind == Shape::Likely)
    moving += FloatStep + width_ / ItemsBetweenEdges * width_ * Replication;
  return moving + contention * arranging;
}

/// Less than a register's worth, since such a loop has a scalar end, and soon waits for memory.
double Prices::tripsAtOnce(const Instruction &instruction) const {
  return width_ == 1 && isInWalk(instruction) ? machine_.lanes / 2.0 : 1;
}

double Prices::throughput(const Instruction &instruction) const {
  if (isFree(instruction))
    return 0;
  if (calledCopy(&instruction)) // The estimate adds what the function does.
    return Replication;
  if (isa<LoadInst, StoreInst>(instruction) && !instruction.isAtomic())
    return ofAccess(instruction);
  if (width_ > 1 && isPacked(&instruction))
    return ofVector(instruction, width_ * slotsOf(fieldsOf(instruction.getType())));
  if (isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst>(instruction))
    return width_ == 1 ? Shuffle : 0; // Across work-items, each field has registers of its own.
  if (instruction.isTerminator()) {
    if (instruction.getNumSuccessors() < 2)
      return 0;
    const bool isMasked = width_ > 1 && !shapes_.isUniform(instruction.getOperand(0));
    return FloatStep + (isMasked ? 1 + 3 * VectorStep * registers(*instruction.getOperand(0)) : 0);
  }
  if (width_ == 1)
    return instruction.getType()->isVectorTy() ? ofVector(instruction, fieldsOf(instruction.getType()))
                                               : ofScalar(instruction);
  // A quotient's likely stride saves work only on the way to an address.
  const bool isWanted =
      divides(instruction) && !shapes_.isUniform(&instruction) && isWantedInEachLane(instruction, shapes_);
  return shapes_.of(&instruction).hasStride() && !isWanted ? ofScalar(instruction) : ofVector(instruction, width_);
}

double Prices::latency(const Instruction &instruction) const {
  if (isFree(instruction) || isa<ExtractElementInst, InsertElementInst>(instruction))
    return 0;
  if (isa<LoadInst>(instruction))
    return width_ == 1 || shapeOfAddress(instruction).hasStride() ? 5 : 20;
  if (divides(instruction) || isMath(&instruction))
    return 3 * ofScalar(instruction);
  return instruction.getType()->isFPOrFPVectorTy() || instruction.getOpcode() == Instruction::Mul ? 4 : 1;
}

} // namespace krn::driver::cpu
