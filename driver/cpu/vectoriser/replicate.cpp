// The widener's last resort: a loop over the active lanes, whose operands and results pass through the stack.
#include "driver/cpu/vectoriser/lanes.h"

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// How a lane's scalar is kept in a buffer: vectors of odd integers would be packed bit by bit.
Type *storedType(Type *type) {
  return type->isIntegerTy()
             ? IntegerType::get(type->getContext(), std::max<uint64_t>(8, PowerOf2Ceil(type->getIntegerBitWidth())))
             : type;
}

class Replicator {
public:
  explicit Replicator(Lanes &lanes) : lanes_(lanes) {}

  Value *run(Instruction &instruction) {
    Instruction *copy = instruction.clone();
    SmallVector<Use *> varying;
    for (Use &operand : copy->operands()) {
      if (lanes_.shapes.isUniform(operand))
        continue;
      varying.push_back(&operand);
      Value *values = lanes_.wide(operand);
      write(values, values->getType());
    }

    Value *active = lanes_.CreateZExt(lanes_.bits(lanes_.mask), lanes_.getInt64Ty());
    BasicBlock *before = lanes_.GetInsertBlock(),
               *after = before->splitBasicBlock(lanes_.GetInsertPoint(), "lanes.done");
    BasicBlock *loop = BasicBlock::Create(lanes_.getContext(), "lane", &lanes_.kernel, after);
    before->getTerminator()->setSuccessor(0, loop);
    lanes_.SetInsertPoint(loop);
    PHINode *left = lanes_.CreatePHI(lanes_.getInt64Ty(), 2);
    lane_ = lanes_.CreateBinaryIntrinsic(Intrinsic::cttz, left, lanes_.getTrue());
    for (Use *operand : varying)
      operand->set(read(operand->get()->getType(), lanes_.wideType(operand->get()->getType())));
    lanes_.Insert(copy);
    Type *result = instruction.use_empty() ? nullptr : lanes_.wideType(copy->getType());
    if (result)
      write(copy, result);
    Value *rest = lanes_.CreateAnd(left, lanes_.CreateSub(left, lanes_.getInt64(1)));
    left->addIncoming(active, before);
    left->addIncoming(rest, loop);
    lanes_.CreateCondBr(lanes_.CreateIsNull(rest), after, loop);

    lanes_.SetInsertPoint(&after->front());
    lane_ = nullptr;
    return result ? lanes_.CreateFreeze(read(result, result)) : nullptr;
  }

private:
  /// The place and the type, in `buffer`, of the current lane's `scalar`; outside the loop, of all lanes'.
  std::pair<Value *, Type *> locate(AllocaInst *buffer, Type *scalar) {
    Type *stored = storedType(scalar);
    if (lane_)
      return {lanes_.CreateGEP(stored, buffer, lane_), stored};
    return {buffer, lanes_.wideType(stored)};
  }

  /// Puts each field of `value` in a new buffer. They are read in the order in which they were written.
  void write(Value *value, Type *wideType) {
    lanes_.mapFields(wideType, value, [&](ArrayRef<Value *> field) {
      Type *scalar = field[0]->getType()->getScalarType();
      const uint64_t bytes = lanes_.layout.getTypeAllocSize(storedType(scalar)) * lanes_.width;
      buffers_.push_back(lanes_.buffer(bytes, buffers_.size()));
      const auto [place, stored] = locate(buffers_.back(), scalar);
      lanes_.CreateAlignedStore(lanes_.CreateZExtOrBitCast(field[0], stored), place, Align(1));
      return UndefValue::get(lanes_.wideType(scalar));
    });
  }

  Value *read(Type *type, Type *wideType) {
    return lanes_.mapFields(type, UndefValue::get(wideType), [&](ArrayRef<Value *> field) {
      Type *scalar = field[0]->getType()->getScalarType();
      const auto [place, stored] = locate(buffers_[read_++], scalar);
      return lanes_.CreateTruncOrBitCast(lanes_.CreateAlignedLoad(stored, place, Align(1)),
                                         lane_ ? scalar : field[0]->getType());
    });
  }

  Lanes &lanes_;
  Value *lane_ = nullptr;
  SmallVector<AllocaInst *> buffers_;
  unsigned read_ = 0;
};

} // namespace

Value *replicate(Lanes &lanes, Instruction &instruction) { return Replicator(lanes).run(instruction); }

} // namespace krn::driver::cpu
