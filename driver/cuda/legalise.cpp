// Rewrites what NVPTX cannot select or gets wrong, and refuses the rest: its own way to fail is to end the process.
// test/cuda/legalise.krn exposes the faults.
#include "driver/cuda/ptx.h"
#include "driver/error.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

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

void emitFence(Instruction *before, bool withinGroup) {
  IRBuilder<>(before).CreateIntrinsic(withinGroup ? Intrinsic::nvvm_membar_cta : Intrinsic::nvvm_membar_gl, {}, {});
}

bool isWithinGroup(SyncScope::ID scope, LLVMContext &context) {
  return scope == SyncScope::SingleThread || scope == context.getOrInsertSyncScopeID("workgroup");
}

/// LLVM 15 selects only relaxed atomics, and no fences: the ordering becomes `membar`s around the access.
template <typename Atomic>
void fenceAround(Atomic &access, AtomicOrdering ordering) {
  bool withinGroup =
      access.getPointerAddressSpace() == LocalSpace || isWithinGroup(access.getSyncScopeID(), access.getContext());
  if (isReleaseOrStronger(ordering))
    emitFence(&access, withinGroup);
  if (isAcquireOrStronger(ordering))
    emitFence(access.getNextNode(), withinGroup);
}

template <typename Atomic>
void relax(Atomic &access) {
  fenceAround(access, access.getOrdering());
  access.setOrdering(AtomicOrdering::Monotonic);
}

void legaliseAtomic(Instruction &instruction) {
  if (auto *load = dyn_cast<LoadInst>(&instruction)) {
    relax(*load);
  } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
    relax(*store);
  } else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction)) {
    relax(*update);
  } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
    fenceAround(*exchange, exchange->getMergedOrdering());
    exchange->setSuccessOrdering(AtomicOrdering::Monotonic);
    exchange->setFailureOrdering(AtomicOrdering::Monotonic);
  } else {
    emitFence(&instruction, isWithinGroup(cast<FenceInst>(instruction).getSyncScopeID(), instruction.getContext()));
    instruction.eraseFromParent();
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

/// LLVM 15 emits nothing for `unreachable`. The assembler then sees control fall into the next block, and may take a
/// barrier there to be divergent.
void endWithReturn(UnreachableInst &end) {
  Type *type = end.getFunction()->getReturnType();
  IRBuilder<> builder(&end);
  type->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(UndefValue::get(type));
  end.eraseFromParent();
}

} // namespace

void legalise(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      if (instruction.isAtomic())
        legaliseAtomic(instruction);
      else if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
        legaliseIntrinsic(*call);
      else if (auto *end = dyn_cast<UnreachableInst>(&instruction))
        endWithReturn(*end);
      else if (auto *array = dyn_cast<AllocaInst>(&instruction); array && !array->isStaticAlloca())
        refuse("a private array of variable size");
    }
}

} // namespace krn::driver::cuda
