// Computes the first lane of a strided value and, for one that is only likely to be strided, the test that it is. All
// of this is scalar code, with a case for each rule of shapes.cpp.
//
// The first lane may be inactive, and its arithmetic may overflow where no active lane's does. So no instruction here
// has `nsw` or `nuw`, and an extension is done before the arithmetic that it covers.
#include "driver/cpu/vectoriser/lanes.h"

#include "driver/cpu/calls.h"

#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

using Line = Lanes::Line;

class LineBuilder {
public:
  explicit LineBuilder(Lanes &lanes) : lanes_(lanes) {}

  Line of(Instruction &instruction) {
    if (isa<SExtInst, ZExtInst>(instruction)) {
      const Line extended = extend(instruction.getOperand(0), isa<SExtInst>(instruction), 0);
      // Where the analysis has proved the stride, no test at run time is needed.
      const bool isSure = lanes_.shapes.of(&instruction).kind == Shape::Strided;
      return {lanes_.CreateTrunc(extended.first, instruction.getType()), isSure ? lanes_.getTrue() : extended.holds};
    }
    if (auto *limit = dyn_cast<MinMaxIntrinsic>(&instruction))
      return ofMinMax(*limit);
    if (isa<SelectInst>(instruction))
      return ofSelect(instruction);

    Line line = onFirstLane(instruction);
    line.holds = lanes_.both(line.holds, condition(instruction, line.first));
    return line;
  }

private:
  int64_t strideOf(const Value *value) const { return lanes_.shapes.of(value).stride; }
  /// From the first lane of `value` to its last.
  Constant *span(const Value *value, Type *type) const {
    return ConstantInt::getSigned(type, strideOf(value) * (lanes_.width - 1));
  }

  Line onFirstLane(const Instruction &instruction) {
    Instruction *first = instruction.clone();
    first->dropPoisonGeneratingFlags();
    Value *holds = lanes_.getTrue();
    for (Use &operand : first->operands()) {
      const Line line = lanes_.line(operand);
      operand.set(line.first);
      holds = lanes_.both(holds, line.holds);
    }
    return {lanes_.Insert(first), holds};
  }

  /// Whether no lane of `value` has wrapped around from the one before.
  Value *isInOrder(Value *value, bool isSigned) {
    if (strideOf(value) == 0 || Shapes::isId(value))
      return lanes_.getTrue();
    const unsigned bits = value->getType()->getIntegerBitWidth();
    const bool rises = strideOf(value) > 0;
    const APInt end = rises ? (isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits))
                            : (isSigned ? APInt::getSignedMinValue(bits) : APInt::getMinValue(bits));
    const CmpInst::Predicate order = rises ? CmpInst::ICMP_ULE : CmpInst::ICMP_UGE;
    return lanes_.CreateICmp(isSigned ? ICmpInst::getSignedPredicate(order) : order, lanes_.line(value).first,
                             lanes_.getInt(end - span(value, value->getType())->getUniqueInteger()));
  }

  /// What must hold, beyond its operands' lines, for an operation to keep its stride.
  Value *condition(Instruction &operation, Value *first) {
    const unsigned opcode = operation.getOpcode();
    const bool isShift = opcode == Instruction::LShr || opcode == Instruction::AShr;
    if (!operation.isIntDivRem() && !isShift && !operation.isBitwiseLogicOp())
      return lanes_.getTrue();
    Value *left = operation.getOperand(0), *right = lanes_.line(operation.getOperand(1)).first;
    Value *leftFirst = lanes_.line(left).first;
    Type *type = operation.getType();
    if (opcode == Instruction::Xor) {
      if (strideOf(&operation) == -strideOf(left))
        return lanes_.getTrue();
      return lanes_.CreateIsNull(lanes_.CreateAnd(lanes_.CreateOr(leftFirst, right), lanes_.width - 1));
    }

    // The others are monotonic, or jump only downwards, so it is enough that the last lane is where it should be.
    Value *last = lanes_.CreateBinOp(cast<BinaryOperator>(operation).getOpcode(),
                                     lanes_.CreateAdd(leftFirst, span(left, type)), right);
    Value *endsAgree = lanes_.CreateICmpEQ(lanes_.CreateSub(last, first), span(&operation, type));
    if (opcode == Instruction::And) {
      Value *isLowMask =
          lanes_.CreateIsNull(lanes_.CreateAnd(lanes_.CreateAdd(right, ConstantInt::get(type, 1)), right));
      return lanes_.both(endsAgree, isLowMask);
    }
    const bool isSigned = opcode == Instruction::AShr || opcode == Instruction::SDiv || opcode == Instruction::SRem;
    return lanes_.both(endsAgree, isInOrder(left, isSigned));
  }

  /// The line of `value` in 64 bits, or in its own type if that is wider.
  Line extend(Value *value, bool isSigned, unsigned depth) {
    const Line line = lanes_.line(value);
    Type *type = lanes_.getIntNTy(std::max(64U, value->getType()->getIntegerBitWidth()));
    const bool goesOn = strideOf(value) != 0 && depth < Shapes::ExtensionDepth && value->getType() != type;
    if (auto *limit = dyn_cast<MinMaxIntrinsic>(value); goesOn && limit && limit->isSigned() == isSigned)
      return {extend(limitedOperand(*limit), isSigned, depth + 1).first, line.holds};
    if (!goesOn || !Shapes::distributes(value, isSigned))
      return {lanes_.CreateIntCast(line.first, type, isSigned), lanes_.both(line.holds, isInOrder(value, isSigned))};

    auto *operation = cast<Instruction>(value);
    const Line left = extend(operation->getOperand(0), isSigned && !isa<ZExtInst>(value), depth + 1);
    if (isa<CastInst>(value))
      return left;
    const Line right = extend(operation->getOperand(1), isSigned, depth + 1);
    return {lanes_.CreateBinOp(cast<BinaryOperator>(value)->getOpcode(), left.first, right.first),
            lanes_.both(left.holds, right.holds)};
  }

  Value *limitedOperand(const MinMaxIntrinsic &limit) const {
    return lanes_.shapes.isUniform(limit.getLHS()) ? limit.getRHS() : limit.getLHS();
  }

  /// Strided where the limit has no effect on any lane.
  Line ofMinMax(MinMaxIntrinsic &limit) {
    Value *value = limitedOperand(limit), *bound = value == limit.getLHS() ? limit.getRHS() : limit.getLHS();
    const Line line = extend(value, limit.isSigned(), 1);
    const bool isMinimum = ICmpInst::isLT(limit.getPredicate());
    Type *type = line.first->getType();
    Value *nearest = isMinimum == (strideOf(value) > 0) ? lanes_.CreateAdd(line.first, span(value, type)) : line.first;
    // An inactive lane of an extended unsigned value may be below zero.
    CmpInst::Predicate order = CmpInst::getNonStrictPredicate(limit.getPredicate());
    if (type != value->getType() && !limit.isSigned())
      order = ICmpInst::getSignedPredicate(order);
    Value *isWithin = lanes_.CreateICmp(order, nearest, extend(bound, limit.isSigned(), 0).first);
    return {lanes_.line(value).first, lanes_.both(lanes_.both(lanes_.line(value).holds, line.holds), isWithin)};
  }

  Line ofSelect(Instruction &select) {
    Value *condition = select.getOperand(0);
    if (lanes_.shapes.isUniform(condition)) {
      const Line whenTrue = lanes_.line(select.getOperand(1)), whenFalse = lanes_.line(select.getOperand(2));
      condition = lanes_.line(condition).first;
      return {lanes_.CreateSelect(condition, whenTrue.first, whenFalse.first),
              whenTrue.holds == whenFalse.holds ? whenTrue.holds
                                                : lanes_.CreateSelect(condition, whenTrue.holds, whenFalse.holds)};
    }
    auto fits = [&](unsigned side) {
      return lanes_.shapes.of(select.getOperand(side)).hasStride() &&
             strideOf(select.getOperand(side)) == strideOf(&select);
    };
    auto side = [&](unsigned index, Value *isTaken) {
      const Line line = lanes_.line(select.getOperand(index));
      return Line{line.first, lanes_.both(line.holds, isTaken)};
    };
    Value *all = lanes_.all(lanes_.wide(condition)), *none = lanes_.CreateNot(lanes_.any(lanes_.wide(condition)));
    if (!fits(1) || !fits(2))
      return fits(1) ? side(1, all) : side(2, none);
    const Line whenTrue = side(1, all), whenFalse = side(2, none);
    return {lanes_.CreateSelect(all, whenTrue.first, whenFalse.first),
            lanes_.CreateOr(whenTrue.holds, whenFalse.holds)};
  }

  Lanes &lanes_;
};

} // namespace

Line emitLine(Lanes &lanes, Instruction &instruction) { return LineBuilder(lanes).of(instruction); }

} // namespace krn::driver::cpu
