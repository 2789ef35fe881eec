// Rewrites what NVPTX cannot select or gets wrong, and refuses the rest: its own way to fail is to end the process.
// test/driver/cuda/legalise.krn exposes the faults.
#include "driver/builtins/builtins.h"
#include "driver/cuda/ptx.h"
#include "driver/error.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include <bit>

namespace krn::driver::cuda {
namespace {

using namespace llvm;

[[noreturn]] void refuse(const Twine &what) {
  throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, (what + " is not supported on NVIDIA GPUs").str());
}

/// One PTX instruction with no side effects.
Value *emitPtx(IRBuilder<> &builder, StringRef text, StringRef constraints, ArrayRef<Value *> operands) {
  Type *type = operands[0]->getType();
  auto *signature = FunctionType::get(type, SmallVector<Type *>(operands.size(), type), false);
  CallInst *call = builder.CreateCall(InlineAsm::get(signature, text, constraints, false), operands);
  call->setDoesNotAccessMemory();
  return call;
}

/// LLVM 15 selects no fences. Atomics need nothing, since lowerBuiltins leaves only relaxed ones.
void replaceFence(FenceInst &fence) {
  const bool isWithinGroup = fence.getSyncScopeID() == fence.getContext().getOrInsertSyncScopeID(GroupScope);
  IRBuilder<>(&fence).CreateIntrinsic(isWithinGroup ? Intrinsic::nvvm_membar_cta : Intrinsic::nvvm_membar_gl, {}, {});
  fence.eraseFromParent();
}

/// A loop that reads memory again after a fence may be waiting for another lane of its warp. The assembler lets the
/// other lanes go on only if the read is volatile or atomic; otherwise they wait for the loop's end, and the warp
/// hangs.
void markWaitingReads(Function &function) {
  std::optional<LoopInfo> loops;
  for (const Instruction &fence : instructions(function)) {
    if (!isa<FenceInst>(fence))
      continue;
    if (!loops)
      loops.emplace(DominatorTree(function));
    const Loop *loop = loops->getLoopFor(fence.getParent());
    for (BasicBlock *block : loop ? loop->getBlocks() : ArrayRef<BasicBlock *>())
      for (Instruction &instruction : *block)
        if (auto *load = dyn_cast<LoadInst>(&instruction);
            load && !isa<AllocaInst>(getUnderlyingObject(load->getPointerOperand())))
          load->setVolatile(true);
  }
}

/// LLVM 15 does not reduce the count of a 64-bit rotation modulo 64, and removes a mask that it can see.
void maskRotation(IntrinsicInst &call) {
  Value *count = call.getArgOperand(2);
  if (call.getType()->getScalarSizeInBits() != 64 || isa<Constant>(count))
    return;
  IRBuilder<> builder(&call);
  auto mask = [&](Value *lane) { return emitPtx(builder, "and.b64 $0, $1, 63;", "=l,l", {lane}); };
  if (auto *vector = dyn_cast<FixedVectorType>(count->getType()))
    for (uint64_t lane = 0; lane < vector->getNumElements(); ++lane)
      count = builder.CreateInsertElement(count, mask(builder.CreateExtractElement(count, lane)), lane);
  else
    count = mask(count);
  call.setArgOperand(2, count);
}

void legaliseIntrinsic(IntrinsicInst &call) {
  switch (call.getIntrinsicID()) {
  case Intrinsic::fshl:
  case Intrinsic::fshr: return maskRotation(call);
  case Intrinsic::sin:
  case Intrinsic::cos:
  case Intrinsic::exp:
  case Intrinsic::exp2:
  case Intrinsic::log:
  case Intrinsic::log2:
  case Intrinsic::log10:
  case Intrinsic::pow:
  case Intrinsic::powi:
  case Intrinsic::stacksave:
  case Intrinsic::stackrestore: refuse(call.getCalledFunction()->getName());
  default: return;
  }
}

/// LLVM 15 converts a true i1 to 1.0 even as a signed number, where it is -1. LLVM itself makes such a conversion out
/// of one of a vector comparison's result.
void selectInsteadOfConverting(SIToFPInst &conversion) {
  Type *type = conversion.getType();
  conversion.replaceAllUsesWith(
      IRBuilder<>(&conversion)
          .CreateSelect(conversion.getOperand(0), ConstantFP::get(type, -1), ConstantFP::get(type, 0)));
  conversion.eraseFromParent();
}

/// The unit that converts a byte or a short to a float has an eighth of the adder's rate. Such a number fits into the
/// low bits of a large float, from which a subtraction gives it exactly.
void convertByAdding(CastInst &conversion) {
  constexpr float Large = 0x1.8p23F;
  IRBuilder<> builder(&conversion);
  Type *type = conversion.getType(), *word = type->getWithNewType(builder.getInt32Ty());
  Value *bits = builder.CreateAdd(builder.CreateIntCast(conversion.getOperand(0), word, isa<SIToFPInst>(conversion)),
                                  ConstantInt::get(word, std::bit_cast<uint32_t>(Large)));
  conversion.replaceAllUsesWith(builder.CreateFSub(builder.CreateBitCast(bits, type), ConstantFP::get(type, Large)));
  conversion.eraseFromParent();
}

/// LLVM 15 emits nothing for `unreachable`. The assembler then sees control fall into the next block, and may take a
/// barrier there to be divergent.
void endWithReturn(UnreachableInst &end) {
  Type *type = end.getFunction()->getReturnType();
  IRBuilder<> builder(&end);
  type->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(UndefValue::get(type));
  end.eraseFromParent();
}

/// A generic pointer that is cast only if it points to that memory may be known to point to another. LLVM then merges
/// the two casts into one that NVPTX cannot select, and whose result nothing uses.
bool replaceImpossibleCast(Value &value) {
  const auto *cast = dyn_cast<AddrSpaceCastOperator>(&value);
  if (!cast || cast->getSrcAddressSpace() == PrivateSpace || cast->getDestAddressSpace() == PrivateSpace)
    return false;
  value.replaceAllUsesWith(Constant::getNullValue(value.getType()));
  return true;
}

void replaceImpossibleCastsOf(Constant &address) {
  for (User *user : SmallVector<User *>(address.users()))
    if (auto *expression = dyn_cast<ConstantExpr>(user); expression && !replaceImpossibleCast(*expression))
      replaceImpossibleCastsOf(*expression);
}

} // namespace

void legalise(Module &module) {
  for_each(module.globals(), replaceImpossibleCastsOf);
  for_each(module, markWaitingReads);
  for (Function &function : module)
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      if (auto *fence = dyn_cast<FenceInst>(&instruction))
        replaceFence(*fence);
      else if (replaceImpossibleCast(instruction))
        instruction.eraseFromParent();
      else if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
        legaliseIntrinsic(*call);
      else if (isa<SIToFPInst>(instruction) && instruction.getOperand(0)->getType()->isIntOrIntVectorTy(1))
        selectInsteadOfConverting(cast<SIToFPInst>(instruction));
      else if (isa<SIToFPInst, UIToFPInst>(instruction) && instruction.getType()->getScalarType()->isFloatTy() &&
               instruction.getOperand(0)->getType()->getScalarSizeInBits() <= 16)
        convertByAdding(cast<CastInst>(instruction));
      else if (auto *end = dyn_cast<UnreachableInst>(&instruction))
        endWithReturn(*end);
      else if (auto *array = dyn_cast<AllocaInst>(&instruction); array && !array->isStaticAlloca())
        refuse("a private array of variable size");
    }
}

} // namespace krn::driver::cuda
