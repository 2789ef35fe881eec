// Rewrites that make up for what LLVM's code generator, which sees one block at a time, does badly.
#include "driver/cpu/vectoriser/polish.h"

#include "driver/cpu/calls.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// The instructions that sinking may copy into one rare block.
constexpr unsigned SinkLimit = 24;

/// Whether the block copies lane by lane (addresses.h) in place of a faster way.
bool isRare(const BasicBlock &block) {
  const BasicBlock *before = block.getSinglePredecessor();
  return before && before->getTerminator()->hasMetadata(LLVMContext::MD_prof) &&
         any_of(block, [](const Instruction &instruction) {
           const auto *call = dyn_cast<CallInst>(&instruction);
           return call && call->getCallingConv() != CallingConv::C;
         });
}

class MaskWidener {
public:
  MaskWidener(Function &function, const Machine &machine, unsigned width)
      : function_(function), builder_(function.getContext()), width_(width),
        maskType_(FixedVectorType::get(builder_.getInt1Ty(), width)) {
    int votes = 0;
    for (const Instruction &instruction : instructions(function))
      if (isa<CmpInst>(instruction) && instruction.getType() == maskType_)
        votes += instruction.getOperand(0)->getType()->getScalarType()->isDoubleTy() ? 1 : -1;
    const unsigned bits = votes > 0 ? 64 : 32;
    wideType_ = FixedVectorType::get(builder_.getIntNTy(bits), width);
    registerLanes_ = std::min(width, machine.lanes * 32 / bits);
  }

  void run() {
    std::vector<Instruction *> order;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function_))
      for (Instruction &instruction : *block)
        order.push_back(&instruction);
    builder_.SetInsertPoint(order[0]);
    for (Argument &parameter : function_.args())
      if (parameter.getType() == maskType_)
        wide_[&parameter] = builder_.CreateSExt(&parameter, wideType_);
    for (Instruction *instruction : order) {
      if (!isLogic(instruction))
        useWideMasks(*instruction);
      if (instruction->getType() == maskType_)
        wide_[instruction] = createWideMask(*instruction);
    }
    for (Instruction *instruction : order)
      if (auto *phi = dyn_cast<PHINode>(instruction); phi && isLogic(phi))
        for (const Use &incoming : phi->incoming_values())
          cast<PHINode>(wide_[phi])->addIncoming(wideOf(incoming), phi->getIncomingBlock(incoming));
  }

private:
  bool isLogic(const Instruction *instruction) const {
    return instruction->getType() == maskType_ &&
           (instruction->isBitwiseLogicOp() || isa<PHINode, SelectInst, FreezeInst>(instruction));
  }

  Value *wideOf(Value *mask) { return isa<Constant>(mask) ? builder_.CreateSExt(mask, wideType_) : wide_.lookup(mask); }

  Value *createWideMask(Instruction &mask) {
    builder_.SetInsertPoint(mask.getNextNode());
    if (!isLogic(&mask))
      return builder_.CreateSExt(&mask, wideType_);
    if (isa<PHINode>(mask))
      return builder_.CreatePHI(wideType_, mask.getNumOperands());
    auto operand = [&](unsigned index) { return wideOf(mask.getOperand(index)); };
    if (isa<FreezeInst>(mask))
      return operand(0);
    if (auto *operation = dyn_cast<BinaryOperator>(&mask))
      return builder_.CreateBinOp(operation->getOpcode(), operand(0), operand(1));
    if (!mask.getOperand(0)->getType()->isVectorTy())
      return builder_.CreateSelect(mask.getOperand(0), operand(1), operand(2));
    Value *whenTrue = builder_.CreateAnd(operand(0), operand(1));
    return builder_.CreateOr(whenTrue, builder_.CreateAnd(builder_.CreateNot(operand(0)), operand(2)));
  }

  Value *narrow(Value *wide) { return builder_.CreateICmpSLT(wide, Constant::getNullValue(wide->getType())); }
  Value *part(Value *wide, unsigned lane) {
    return builder_.CreateShuffleVector(wide, createSequentialMask(lane, registerLanes_, 0));
  }
  Value *signBits(Value *part) { return builder_.CreateBitCast(narrow(part), builder_.getIntNTy(registerLanes_)); }

  void useWideMasks(Instruction &user) {
    for (Use &operand : user.operands()) {
      auto *mask = dyn_cast<Instruction>(operand.get());
      if (!mask || mask->getType() != maskType_)
        continue;
      builder_.SetInsertPoint(&user);
      if (isa<BitCastInst>(user) && user.getType()->isIntegerTy())
        return replaceBits(user, wide_[mask]);
      if (isLogic(mask) || mask->getParent() != user.getParent())
        operand.set(narrow(wide_[mask]));
    }
  }

  /// To test for any lane or for all, combines the registers first and takes the bits of one.
  void replaceBits(Instruction &bits, Value *wide) {
    for (User *user : make_early_inc_range(bits.users())) {
      auto *test = dyn_cast<ICmpInst>(user);
      auto *constant = test && test->isEquality() ? dyn_cast<ConstantInt>(test->getOperand(1)) : nullptr;
      if (!constant || (!constant->isZero() && !constant->isMinusOne()))
        continue;
      builder_.SetInsertPoint(test);
      Value *combined = part(wide, 0);
      for (unsigned lane = registerLanes_; lane < width_; lane += registerLanes_)
        combined =
            builder_.CreateBinOp(constant->isZero() ? Instruction::Or : Instruction::And, combined, part(wide, lane));
      test->replaceAllUsesWith(builder_.CreateICmp(test->getPredicate(), signBits(combined),
                                                   builder_.getInt(constant->getValue().sextOrTrunc(registerLanes_))));
    }
    builder_.SetInsertPoint(&bits);
    Value *result = ConstantInt::get(bits.getType(), 0);
    for (unsigned lane = 0; lane < width_; lane += registerLanes_)
      result = builder_.CreateOr(
          builder_.CreateShl(builder_.CreateZExt(signBits(part(wide, lane)), bits.getType()), lane), result);
    bits.replaceAllUsesWith(result);
  }

  Function &function_;
  IRBuilder<> builder_;
  unsigned width_, registerLanes_;
  Type *maskType_, *wideType_;
  DenseMap<const Value *, Value *> wide_;
};

} // namespace

void sinkIntoRarePaths(Function &function) {
  DenseMap<const BasicBlock *, unsigned> room;
  for (const BasicBlock &block : function)
    if (isRare(block))
      room[&block] = SinkLimit;
  if (room.empty())
    return;

  for (BasicBlock *block : post_order(&function)) {
    for (Instruction &instruction : make_early_inc_range(reverse(*block))) {
      auto canFollow = [&](const User *user) {
        return !isa<PHINode>(user) && room.lookup(cast<Instruction>(user)->getParent()) > 0;
      };
      if (room.count(block) || isa<PHINode, AllocaInst>(instruction) || instruction.isTerminator() ||
          instruction.mayReadOrWriteMemory() || instruction.mayHaveSideEffects() ||
          !all_of(instruction.users(), canFollow))
        continue;
      SmallDenseMap<BasicBlock *, Instruction *> copies;
      for (Use &use : make_early_inc_range(instruction.uses())) {
        BasicBlock *rare = cast<Instruction>(use.getUser())->getParent();
        Instruction *&copy = copies[rare];
        if (!copy) {
          copy = instruction.clone();
          copy->insertBefore(&*rare->getFirstInsertionPt());
          --room[rare];
        }
        use.set(copy);
      }
      instruction.eraseFromParent();
    }
  }
}

void widenMasks(Function &function, const Machine &machine, unsigned width) {
  if (!machine.hasMaskRegisters)
    MaskWidener(function, machine, width).run();
}

} // namespace krn::driver::cpu
