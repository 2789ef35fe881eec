// C widens bytes to 32 bits before it computes with them, yet their sums mostly fit 16, of which a register holds twice
// as many. This follows the range of each value that is made of bytes and constants, and moves what fits to 16 bits.
//
//   (int)a + (int)b >> 1      ->      (int)((short)a + (short)b >> 1)
#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/normalise.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr unsigned Bits = 16;
constexpr int OperationsToPayForWidening = 3;

class Shortener {
public:
  explicit Shortener(LLVMContext &context) : builder_(context) {}

  bool run(Function &function) {
    std::vector<Instruction *> changed;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
      for (Instruction &instruction : *block) {
        builder_.SetInsertPoint(&instruction);
        if (std::optional<Short> form = instruction.getType()->isIntegerTy(32) ? shorten(instruction) : std::nullopt) {
          shorts_.insert({&instruction, *form});
          if (!isa<CastInst>(instruction))
            changed.push_back(&instruction);
        }
      }
    auto isWidenedAgain = [&](const Instruction *instruction) {
      return any_of(instruction->users(), [&](const User *user) { return !shorts_.count(user) && !cuts(user); });
    };
    if (count_if(changed, isWidenedAgain) * OperationsToPayForWidening <= std::ssize(changed))
      for_each(changed, [&](Instruction *instruction) { replaceUses(*instruction); });
    return !shorts_.empty();
  }

private:
  struct Short {
    Value *value;
    ConstantRange range; ///< In 32 bits.
    bool isSigned() const { return range.getMinSignedBits() <= Bits; }
    bool isUnsigned() const { return range.getActiveBits() <= Bits; }
  };

  static bool cuts(const User *user) { return isa<TruncInst>(user) && user->getType()->getIntegerBitWidth() <= Bits; }

  void replaceUses(Instruction &instruction) {
    const Short &form = shorts_.find(&instruction)->second;
    builder_.SetInsertPoint(&instruction);
    for (User *user : instruction.users())
      if (cuts(user))
        user->replaceAllUsesWith(builder_.CreateTrunc(form.value, user->getType()));
    instruction.replaceAllUsesWith(builder_.CreateIntCast(form.value, instruction.getType(), form.isSigned()));
  }

  static std::optional<Short> ifItFits(const ConstantRange &range, function_ref<Value *()> make) {
    Short form{nullptr, range};
    if (!form.isSigned() && !form.isUnsigned())
      return std::nullopt;
    form.value = make();
    return form;
  }

  std::optional<Short> shortOf(Value *value) {
    if (auto *number = dyn_cast<ConstantInt>(value))
      return ifItFits(number->getValue(), [&] { return builder_.getInt(number->getValue().trunc(Bits)); });
    const auto found = shorts_.find(value);
    return found != shorts_.end() ? std::optional(found->second) : std::nullopt;
  }

  std::optional<Short> shorten(Instruction &instruction) {
    if (isa<ZExtInst, SExtInst>(instruction) && instruction.getOperand(0)->getType()->isIntegerTy(8)) {
      const Instruction::CastOps extension = cast<CastInst>(instruction).getOpcode();
      return Short{builder_.CreateCast(extension, instruction.getOperand(0), builder_.getIntNTy(Bits)),
                   ConstantRange::getFull(8).castOp(extension, 32)};
    }
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    const bool isAbsolute = call && call->getIntrinsicID() == Intrinsic::abs;
    if (!isa<BinaryOperator, SelectInst, MinMaxIntrinsic>(instruction) && !isAbsolute)
      return std::nullopt;
    const unsigned first = isa<SelectInst>(instruction);
    Value *one = instruction.getOperand(first), *other = instruction.getOperand(isAbsolute ? 0 : first + 1);
    const std::optional<Short> left = shortOf(one), right = shortOf(other);
    if (!left || !right || (isa<Constant>(one) && isa<Constant>(other)))
      return std::nullopt;
    if (isa<SelectInst>(instruction))
      return ifItFits(left->range.unionWith(right->range),
                      [&] { return builder_.CreateSelect(instruction.getOperand(0), left->value, right->value); });
    if (isAbsolute)
      return !left->isSigned() ? left : ifItFits(left->range.abs(), [&] {
        return builder_.CreateBinaryIntrinsic(Intrinsic::abs, left->value, builder_.getFalse());
      });
    return call ? ofLimit(*cast<MinMaxIntrinsic>(call), *left, *right)
                : ofOperation(cast<BinaryOperator>(instruction), *left, *right);
  }

  std::optional<Short> ofLimit(const MinMaxIntrinsic &limit, const Short &left, const Short &right) {
    const bool areNatural = left.isUnsigned() && right.isUnsigned(), isMinimum = ICmpInst::isLT(limit.getPredicate());
    if (!areNatural && !(limit.isSigned() && left.isSigned() && right.isSigned()))
      return std::nullopt;
    const Intrinsic::ID id = !areNatural ? limit.getIntrinsicID() : isMinimum ? Intrinsic::umin : Intrinsic::umax;
    return ifItFits(ConstantRange::intrinsic(id, {left.range, right.range}),
                    [&] { return builder_.CreateBinaryIntrinsic(id, left.value, right.value); });
  }

  std::optional<Short> ofOperation(const BinaryOperator &operation, const Short &left, const Short &right) {
    Instruction::BinaryOps opcode = operation.getOpcode();
    // These depend on all the bits of their left side. No vector unit has them in 16 bits for a right side that varies.
    if (operation.isShift() || operation.isIntDivRem()) {
      const APInt *number = right.range.getSingleElement();
      const bool isSigned = opcode == Instruction::AShr || opcode == Instruction::SDiv || opcode == Instruction::SRem;
      if (!number || !number->isStrictlyPositive() || number->uge(operation.isShift() ? Bits : 1U << (Bits - 1)) ||
          !(left.isUnsigned() || isSigned || opcode == Instruction::Shl))
        return std::nullopt;
      if (isSigned && left.isUnsigned())
        opcode = opcode == Instruction::AShr   ? Instruction::LShr
                 : opcode == Instruction::SDiv ? Instruction::UDiv
                                               : Instruction::URem;
    }
    return ifItFits(left.range.binaryOp(opcode, right.range),
                    [&] { return builder_.CreateBinOp(opcode, left.value, right.value); });
  }

  IRBuilder<> builder_;
  DenseMap<const Value *, Short> shorts_;
};

} // namespace

bool shortenIntegers(Function &function) { return Shortener(function.getContext()).run(function); }

} // namespace krn::driver::cpu
