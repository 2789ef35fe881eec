// Moving values between the work-items of a sub-group, all built on one 32-bit shuffle, and Intel's block accesses.
#include "driver/builtins/groups.h"
#include "driver/builtins/image_descriptor.h"
#include "driver/builtins/primitives.h"

#include <spirv/unified1/spirv.hpp>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

Value *maxSize(Call &call) { return call.query(primitive::MaxSubGroupSize, call.getInt32Ty()); }
Value *lastOperand(Call &call) { return call.CreateZExtOrTrunc(call.operands.back(), call.getInt32Ty()); }

/// The value is the last operand but one, whether a scope comes first or not.
Value *shuffleFrom(Call &call, Value *lane) {
  return shuffle(call, call[call.operands.size() - 2], lane, Members::Active);
}
Value *shuffleAbsolute(Call &call) { return shuffleFrom(call, lastOperand(call)); }

template <Instruction::BinaryOps Operation>
Value *shuffleRelative(Call &call) {
  Value *lane = ownLane(call);
  return shuffleFrom(call, call.CreateBinOp(Operation, lane, lastOperand(call)));
}

/// The first two operands stand side by side, as one row of twice the size. A shuffle takes its lane modulo the size.
template <Instruction::BinaryOps Operation>
Value *shuffleAcrossTwo(Call &call) {
  Value *from = call.CreateBinOp(Operation, ownLane(call), call[2]);
  Value *isFirst = call.CreateICmpSLT(from, Operation == Instruction::Add ? maxSize(call) : call.getInt32(0));
  Value *first = shuffle(call, call[0], from, Members::Active);
  return call.CreateSelect(isFirst, first, shuffle(call, call[1], from, Members::Active));
}

/// In step k each work-item takes in the partial result of the one 2^k below it.
Value *inclusiveScan(Call &call, Value *value, Combiner combiner) {
  Value *lane = ownLane(call), *width = maxSize(call);
  Call::State state{call.getInt32(1), value};
  call.loop(
      state, [&](const Call::State &now) { return call.CreateICmpULT(now[0], width); },
      [&](const Call::State &now) -> Call::State {
        Value *combined =
            combiner.apply(call, shuffle(call, now[1], call.CreateSub(lane, now[0]), Members::All), now[1]);
        return {call.CreateShl(now[0], 1), call.CreateSelect(call.CreateICmpUGE(lane, now[0]), combined, now[1])};
      });
  return state[1];
}

// A block has a row for each component of the value, in which each work-item has one element.

Value *inBuffer(Call &call, Value *block) {
  Value *index = call.CreateNSWAdd(ownLane(call), call.CreateNSWMul(maxSize(call), call.getInt32(call.lane)));
  return call.CreateInBoundsGEP(call.type, block, index);
}

Value *readBlock(Call &call) { return call.CreateLoad(call.type, inBuffer(call, call[0])); }

Value *writeBlock(Call &call) {
  call.type = call[1]->getType();
  return call.perLane([](Call &row) {
    row.CreateStore(row[1], inBuffer(row, row[0]));
    return row[1];
  });
}

struct ImagePlace {
  Value *address, *isInside;
};

/// The coordinate counts bytes along x. A place outside the image is moved to its nearest edge.
ImagePlace inImage(Call &call, Value *image, Value *coordinate) {
  auto field = [&](Type *type, size_t offset) {
    return call.CreateLoad(type, call.CreateConstInBoundsGEP1_64(call.getInt8Ty(), image, offset));
  };
  Type *word = call.getInt32Ty(), *number = call.getInt64Ty();
  Value *bytes = call.getInt32(call.type->getScalarSizeInBits() / 8), *isInside = call.getTrue();
  auto limit = [&](unsigned axis, Value *offset, Value *last) {
    Value *wanted = call.CreateAdd(call.CreateExtractElement(coordinate, axis), offset);
    Value *nearest = call.CreateBinaryIntrinsic(
        Intrinsic::smax, call.CreateBinaryIntrinsic(Intrinsic::smin, wanted, last), call.getInt32(0));
    isInside = call.CreateAnd(call.CreateICmpEQ(nearest, wanted), isInside);
    return call.CreateZExt(nearest, number);
  };
  Value *width = field(word, offsetof(ImageDescriptor, size));
  Value *rowBytes = call.CreateMul(width, field(word, offsetof(ImageDescriptor, pixelBytes)));
  Value *x = limit(0, call.CreateMul(ownLane(call), bytes), call.CreateSub(rowBytes, bytes));
  Value *y = limit(1, call.getInt32(call.lane),
                   call.CreateSub(field(word, offsetof(ImageDescriptor, size[1])), call.getInt32(1)));
  Value *offset = call.CreateAdd(x, call.CreateMul(y, field(number, offsetof(ImageDescriptor, rowPitch))));
  return {call.CreateGEP(call.getInt8Ty(), field(image->getType(), offsetof(ImageDescriptor, data)), offset), isInside};
}

Value *readImageBlock(Call &call) {
  Value *coordinate = call.operands.pop_back_val();
  return call.perLane([&](Call &row) { return row.CreateLoad(row.type, inImage(row, row[0], coordinate).address); });
}

Value *writeImageBlock(Call &call) {
  Value *coordinate = call[1];
  call.operands = {call[0], call[2]};
  call.type = call[1]->getType();
  return call.perLane([&](Call &row) {
    const ImagePlace place = inImage(row, row[0], coordinate);
    row.storeIf(place.isInside, row[1], place.address);
    return row[1];
  });
}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"GroupNonUniformBroadcast", PerLane, shuffleAbsolute},
    {"GroupNonUniformShuffle", PerLane, shuffleAbsolute},
    {"GroupNonUniformShuffleXor", PerLane, shuffleRelative<Instruction::Xor>},
    {"GroupNonUniformShuffleUp", PerLane, shuffleRelative<Instruction::Sub>},
    {"GroupNonUniformShuffleDown", PerLane, shuffleRelative<Instruction::Add>},
    {"SubgroupShuffleINTEL", PerLane, shuffleAbsolute},
    {"SubgroupShuffleXorINTEL", PerLane, shuffleRelative<Instruction::Xor>},
    {"SubgroupShuffleUpINTEL", PerLane, shuffleAcrossTwo<Instruction::Sub>},
    {"SubgroupShuffleDownINTEL", PerLane, shuffleAcrossTwo<Instruction::Add>},
    {"SubgroupBlockReadINTEL", PerLane, readBlock},
    {"SubgroupBlockWriteINTEL", Whole, writeBlock},
    {"SubgroupImageBlockReadINTEL", Whole, readImageBlock},
    {"SubgroupImageBlockWriteINTEL", Whole, writeImageBlock},
};

} // namespace

Value *ownLane(Call &call) { return call.query(primitive::SubGroupLocalId, call.getInt32Ty()); }

Value *shuffle(Call &call, Value *value, Value *from, Members members) {
  from = call.CreateZExtOrTrunc(from, call.getInt32Ty());
  Value *bits = call.bitsOf(value), *result = Constant::getNullValue(bits->getType());
  for (unsigned shift = 0; shift < bits->getType()->getIntegerBitWidth(); shift += 32) {
    Value *word = call.CreateZExtOrTrunc(shift ? call.CreateLShr(bits, shift) : bits, call.getInt32Ty());
    word = call.convergent(primitive::SubGroupShuffle, call.getInt32Ty(),
                           {word, from, call.getInt1(members == Members::All)});
    word = call.CreateZExtOrTrunc(word, bits->getType());
    result = shift ? call.CreateOr(result, call.CreateShl(word, shift)) : word;
  }
  return call.CreateBitCast(result, value->getType());
}

Value *combineInSubGroup(Call &call, Value *value, Combiner combiner, uint64_t operation) {
  Value *scan = inclusiveScan(call, value, combiner), *one = call.getInt32(1);
  if (operation == spv::GroupOperationInclusiveScan)
    return scan;
  if (operation == spv::GroupOperationReduce)
    return shuffle(call, scan, call.CreateSub(call.query(primitive::SubGroupSize, call.getInt32Ty()), one),
                   Members::All);
  Value *lane = ownLane(call), *below = shuffle(call, scan, call.CreateSub(lane, one), Members::All);
  return call.CreateSelect(call.CreateIsNull(lane), combiner.identity(value->getType()), below);
}

std::span<const Builtin> subGroupBuiltins() { return Table; }

} // namespace krn::driver::builtins
