// Makes a kernel safe to run in the host's process, flat and simple.
#include "driver/cpu/prepare/prepare.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/prepare/inlining.h"
#include "driver/llvm/aliasing.h"
#include "driver/llvm/constants.h"
#include "driver/llvm/versions.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// Divides by 1 in place of 0, and negates in place of dividing by -1. A uniform divisor stays uniform.
void guardDivision(BinaryOperator &division) {
  const bool isSigned = division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
  const APInt *constant = nullptr;
  if (PatternMatch::match(division.getOperand(1), PatternMatch::m_APInt(constant)) && !constant->isZero() &&
      !(isSigned && constant->isAllOnes()))
    return;
  IRBuilder<> builder(&division);
  Type *type = division.getType();
  Value *divisor = builder.CreateFreeze(division.getOperand(1)), *one = ConstantInt::get(type, 1);
  Value *mayTrap =
      isSigned ? builder.CreateICmpULE(builder.CreateAdd(divisor, one), one) : builder.CreateIsNull(divisor);
  Value *result =
      builder.CreateBinOp(division.getOpcode(), division.getOperand(0), builder.CreateSelect(mayTrap, one, divisor));
  if (division.getOpcode() == Instruction::SDiv)
    result = builder.CreateSelect(mayTrap, builder.CreateNeg(result), result);
  replace(&division, result);
}

bool isOnlyRead(const Value *pointer) {
  return all_of(pointer->uses(), [](const Use &use) {
    if (isa<GetElementPtrInst, BitCastInst, AddrSpaceCastInst>(use.getUser()))
      return isOnlyRead(use.getUser());
    if (const auto *call = dyn_cast<CallInst>(use.getUser()))
      return call->isByValArgument(use.getOperandNo()) || (isa<MemTransferInst>(call) && use.getOperandNo() == 1);
    return isa<LoadInst>(use.getUser());
  });
}

/// All work-items share the launch's arguments, so one that writes to a struct needs its own copy.
void copyWrittenStructs(Function &kernel) {
  for (Argument &parameter : kernel.args())
    if (parameter.hasByValAttr() && !isOnlyRead(&parameter))
      copyStruct(parameter);
}

/// Other work-items write through the same pointer during a barrier, which `noalias` would let LLVM ignore.
void dropNoAlias(Module &module) {
  for (Function &function : module) {
    for (Argument &parameter : function.args())
      parameter.removeAttr(Attribute::NoAlias);
    for (CallInst *call : collect<CallInst>(function))
      for (unsigned index = 0; index < call->arg_size(); ++index)
        call->removeParamAttr(index, Attribute::NoAlias);
  }
}

void fixGroupSize(Function &function, const Size3 &size) {
  for (CallInst *call : collect<CallInst>(function)) {
    const std::string_view name = primitiveOf(call);
    if (name == primitive::LocalSize)
      replace(call, ConstantInt::get(call->getType(), size[dimensionOf(call)]));
    else if (name == primitive::LocalId && size[dimensionOf(call)] == 1)
      replace(call, ConstantInt::get(call->getType(), 0));
  }
}

/// Tells the memories apart by their addresses. placePrivateVariables then keeps every variable in the context.
void answerAddressSpaces(Function &kernel) {
  for (CallInst *call : collect<CallInst>(kernel)) {
    const bool asksPrivate = primitiveOf(call) == primitive::IsPrivate;
    if (!asksPrivate && primitiveOf(call) != primitive::IsLocal)
      continue;
    IRBuilder<> builder(call);
    auto bound = [&](unsigned index) {
      CallInst *query =
          createPrimitive(builder, primitive::ScratchBound, builder.getInt64Ty(), builder.getInt32(index));
      query->getCalledFunction()->copyAttributesFrom(call->getCalledFunction());
      return query;
    };
    Value *begin = bound(asksPrivate ? 1 : 0), *size = builder.CreateSub(bound(asksPrivate ? 2 : 1), begin);
    Value *address = builder.CreatePtrToInt(call->getArgOperand(0), builder.getInt64Ty());
    replace(call, builder.CreateICmpULT(builder.CreateSub(address, begin), size));
  }
}

/// Takes `bytes` at the end of an area of `used` bytes, and returns their offset.
uint64_t take(uint64_t &used, uint64_t bytes, Align align) {
  const uint64_t offset = alignTo(used, align);
  used = offset + bytes;
  return offset;
}

} // namespace

void prepare(Function &kernel, const KernelInfo &info, const Machine &machine, Toolchain &toolchain) {
  Module &module = *kernel.getParent();
  if (module.getFunction(primitive::Barrier) || module.getFunction(primitive::SubGroupBarrier))
    dropNoAlias(module);
  for (Function &function : module) {
    for (BinaryOperator *operation : collect<BinaryOperator>(function))
      if (operation->isIntDivRem())
        guardDivision(*operation);
    if (info.requiredGroupSize)
      fixGroupSize(function, *info.requiredGroupSize);
  }
  copyWrittenStructs(kernel);
  inlineCalls(kernel, machine, toolchain);
  answerAddressSpaces(kernel);
  separateAddressSpaces(kernel);
  for (Function &function : module)
    if (!function.isDeclaration())
      toolchain.run(function, toolchain.goal == Goal::Draft
                                  ? "sroa"
                                  : "sroa,early-cse<memssa>,simplifycfg,loop-mssa(loop-rotate,licm),instsimplify");
  unifyExits(kernel);
}

void copyStruct(Argument &parameter) {
  AllocaInst *copy = createVariable(*parameter.getParent(), parameter.getParamByValType());
  copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
  parameter.replaceAllUsesWith(copy);
  IRBuilder<>(copy->getNextNode())
      .CreateMemCpy(copy, copy->getAlign(), &parameter, parameter.getParamAlign(), bytesOf(*copy));
}

void placeLocalVariables(Function &kernel, EntryLayout &layout) {
  Module &module = *kernel.getParent();
  for (GlobalVariable &variable : make_early_inc_range(module.globals())) {
    if (variable.getAddressSpace() != LocalSpace)
      continue;
    expandUsers(&variable);
    IRBuilder<> builder(&kernel.getEntryBlock().front());
    const uint64_t offset = take(layout.localBytes, module.getDataLayout().getTypeAllocSize(variable.getValueType()),
                                 std::max(Align(64), module.getDataLayout().getPreferredAlign(&variable)));
    Value *memory = createPrimitive(builder, primitive::LocalMemory, variable.getType());
    variable.removeDeadConstantUsers();
    variable.replaceAllUsesWith(builder.CreateConstGEP1_64(builder.getInt8Ty(), memory, offset));
    variable.eraseFromParent();
  }
  layout.localBytes = alignTo(layout.localBytes, 128);
}

void placePrivateVariables(Function &kernel, EntryLayout &layout, uint64_t stackBytes) {
  if (usesPrimitive(kernel, {primitive::ScratchBound}))
    stackBytes = 0;
  for (AllocaInst *variable : collect<AllocaInst>(kernel)) {
    const uint64_t bytes = bytesOf(*variable);
    if (bytes <= stackBytes) {
      stackBytes -= bytes;
      variable->moveBefore(&kernel.getEntryBlock().front());
      continue;
    }
    IRBuilder<> builder(variable);
    const uint64_t offset =
        take(layout.contextBytes, bytes, std::max(variable->getAlign(), Align(bytes < 64 ? 1 : 64)));
    layout.contextAlign = std::max(layout.contextAlign, variable->getAlign().value());
    Value *context = createPrimitive(builder, primitive::Context, variable->getType());
    replace(variable, builder.CreateConstGEP1_64(builder.getInt8Ty(), context, offset));
  }
}

void forgetAliasing(Function &kernel) {
  for (Instruction *instruction : collect(kernel)) {
    if (instruction->isLifetimeStartOrEnd() || isa<NoAliasScopeDeclInst, AssumeInst, DbgInfoIntrinsic>(instruction))
      instruction->eraseFromParent();
    else
      instruction->setAAMetadata(AAMDNodes());
  }
}

void unifyExits(Function &function) {
  BasicBlock *exit = BasicBlock::Create(function.getContext(), "exit", &function);
  Type *type = function.getReturnType();
  PHINode *result = type->isVoidTy() ? nullptr : IRBuilder<>(exit).CreatePHI(type, 1);
  for (BasicBlock &block : function) {
    Instruction *end = &block == exit ? nullptr : block.getTerminator();
    if (!isa_and_nonnull<ReturnInst, UnreachableInst>(end))
      continue;
    if (result)
      result->addIncoming(isa<ReturnInst>(end) ? end->getOperand(0) : UndefValue::get(type), &block);
    end->eraseFromParent();
    IRBuilder<>(&block).CreateBr(exit);
  }
  ReturnInst::Create(function.getContext(), result, exit);
}

bool canonicaliseLoops(Function &function) {
  for (BasicBlock &block : function)
    ConstantFoldTerminator(&block);
  removeUnreachableBlocks(function);
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  ReversePostOrderTraversal<Function *> order(&function);
  if (containsIrreducibleCFG<BasicBlock *>(order, loops))
    return false;

  for (Loop *loop : std::vector<Loop *>(loops.getTopLevelLoops()))
    simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
  for (Loop *loop : loops.getLoopsInPreorder())
    if (BasicBlock *latch = loop->getLoopLatch(); !latch->getSingleSuccessor())
      SplitBlockPredecessors(loop->getHeader(), latch, ".latch", &dominators, &loops);
  for (Loop *loop : loops)
    formLCSSARecursively(*loop, dominators, &loops, nullptr);
  return true;
}

bool makeLoopsCanonical(Function &function, Toolchain &toolchain) {
  if (canonicaliseLoops(function))
    return true;
  toolchain.run(function, std::string(LowerSwitchPass) + ",fix-irreducible");
  return canonicaliseLoops(function);
}

} // namespace krn::driver::cpu
