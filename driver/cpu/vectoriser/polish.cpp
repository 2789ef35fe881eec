// Rewrites that make up for what LLVM's code generator, which sees one block at a time, does badly.
#include "driver/cpu/vectoriser/polish.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/records.h"
#include "driver/llvm/branches.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// The instructions that sinking may copy into one rare path, where others get a copy too.
constexpr unsigned SinkLimit = 24;
constexpr uint64_t RareOdds = 16;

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
  // For each block on a rare path, the first block of the innermost such path.
  DenseMap<const BasicBlock *, BasicBlock *> startOf;
  const DominatorTree dominators(function);
  for (const DomTreeNode *node : drop_begin(depth_first(dominators.getRootNode()))) {
    BasicBlock *block = node->getBlock();
    if (BasicBlock *start = isUnlikely(*block, RareOdds) ? block : startOf.lookup(node->getIDom()->getBlock()))
      startOf[block] = start;
  }
  if (startOf.empty())
    return;

  DenseMap<const BasicBlock *, unsigned> copied;
  auto pathOf = [&](const User *user) {
    return isa<PHINode>(user) ? nullptr : startOf.lookup(cast<Instruction>(user)->getParent());
  };
  for (BasicBlock *block : post_order(&function)) {
    for (Instruction &instruction : make_early_inc_range(reverse(*block))) {
      if (isa<PHINode, AllocaInst>(instruction) || instruction.isTerminator() || instruction.mayReadOrWriteMemory() ||
          instruction.mayHaveSideEffects())
        continue;
      SmallMapVector<BasicBlock *, Instruction *, 2> copies;
      for (const User *user : instruction.users())
        copies[pathOf(user)];
      if (any_of(make_first_range(copies), [&](const BasicBlock *start) {
            return !start || !dominators.properlyDominates(block, start) ||
                   (copies.size() > 1 && copied[start] >= SinkLimit);
          }))
        continue;
      for (auto &[start, copy] : copies) {
        (copy = instruction.clone())->insertBefore(&*start->getFirstInsertionPt());
        copied[start] += copies.size() > 1;
      }
      for (Use &use : make_early_inc_range(instruction.uses()))
        use.set(copies[pathOf(use.getUser())]);
      instruction.eraseFromParent();
    }
  }
}

void padBetweenBlocks(Function &function) {
  auto resize = [](Value *vector, unsigned length, Instruction *before) {
    const unsigned kept = std::min(length, fieldsOf(vector->getType()));
    return IRBuilder<>(before).CreateShuffleVector(vector, createSequentialMask(0, kept, length - kept));
  };
  auto isOdd = [](const Value *value) {
    return fieldsOf(value->getType()) > 4 && !isPowerOf2_32(fieldsOf(value->getType()));
  };
  for (PHINode *phi : collect<PHINode>(function)) {
    if (!isOdd(phi))
      continue;
    const unsigned length = fieldsOf(phi->getType()), padded = PowerOf2Ceil(length);
    PHINode *wider = IRBuilder<>(phi).CreatePHI(FixedVectorType::get(phi->getType()->getScalarType(), padded), 2);
    addIncomings(*wider, *phi,
                 [&](const Use &vector, BasicBlock &from) { return resize(vector, padded, from.getTerminator()); });
    replace(phi, resize(wider, length, &*phi->getParent()->getFirstInsertionPt()));
  }
  for (Instruction *value : collect(function)) {
    if (!isOdd(value) || !value->isUsedOutsideOfBlock(value->getParent()))
      continue;
    const unsigned length = fieldsOf(value->getType());
    Value *wider = resize(value, PowerOf2Ceil(length), value->getNextNode());
    for (Use &use : make_early_inc_range(value->uses()))
      if (auto *user = cast<Instruction>(use.getUser()); user->getParent() != value->getParent())
        use.set(resize(wider, length, user));
  }
}

void widenMasks(Function &function, const Machine &machine, unsigned width) {
  if (!machine.hasMaskRegisters)
    MaskWidener(function, machine, width).run();
}

} // namespace krn::driver::cpu
