// Brings a kernel into the form that the shape analysis and the widener expect.
#include "driver/cpu/vectoriser/normalise.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/prepare/prepare.h"
#include "driver/cpu/vectoriser/shapes.h"
#include "driver/llvm/versions.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// A copy or fill of more elements becomes a loop.
constexpr uint64_t UnrolledCopyLimit = 32;
/// Offsets into a variable below this size fit 32 bits, even once the copies of all lanes are interleaved.
constexpr uint64_t SmallVariable = (uint64_t{1} << 30) / MaxWidth;

/// The size of the scalars that the variable behind `pointer` begins with, or 4.
uint64_t elementBytes(const Value *pointer) {
  const auto *variable = dyn_cast<AllocaInst>(getUnderlyingObject(pointer));
  if (!variable)
    return 4;
  Type *type = variable->getAllocatedType();
  while (type->getNumContainedTypes() != 0)
    type = type->getContainedType(0);
  return std::clamp<uint64_t>(PowerOf2Ceil(type->getScalarSizeInBits() / 8), 1, 8);
}

void expandCopyOrFill(MemIntrinsic &call) {
  const auto *length = dyn_cast<ConstantInt>(call.getLength());
  auto *copy = dyn_cast<MemCpyInst>(&call);
  if (!length || call.isVolatile() || (!copy && !isa<MemSetInst>(call)))
    return;
  const bool readsVariable = copy && isa<AllocaInst>(getUnderlyingObject(copy->getSource()));
  const uint64_t unit =
      MinAlign(length->getZExtValue(), elementBytes(readsVariable ? copy->getSource() : call.getDest()));
  const uint64_t count = length->getZExtValue() / unit;

  IRBuilder<> builder(&call);
  IntegerType *type = builder.getIntNTy(8 * unit);
  auto place = [&](Value *start, Value *index) { return builder.CreateGEP(type, start, index); };
  auto read = [&](Value *index) -> Value * {
    if (copy)
      return builder.CreateAlignedLoad(type, place(copy->getRawSource(), index),
                                       commonAlignment(copy->getSourceAlign().valueOrOne(), unit));
    return builder.CreateMul(builder.CreateZExt(cast<MemSetInst>(call).getValue(), type),
                             builder.getInt(APInt::getSplat(8 * unit, APInt(8, 1))));
  };
  auto write = [&](Value *index, Value *value) {
    builder.CreateAlignedStore(value, place(call.getRawDest(), index),
                               commonAlignment(call.getDestAlign().valueOrOne(), unit));
  };

  if (count <= UnrolledCopyLimit) {
    SmallVector<Value *> values; // All loads come first, so that they can be merged.
    for (uint64_t index = 0; index < count; ++index)
      values.push_back(read(builder.getInt64(index)));
    for (uint64_t index = 0; index < count; ++index)
      write(builder.getInt64(index), values[index]);
  } else {
    BasicBlock *before = call.getParent(), *loop = before->splitBasicBlock(&call, "copy");
    BasicBlock *after = loop->splitBasicBlock(call.getNextNode(), "copied");
    loop->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(loop);
    PHINode *index = builder.CreatePHI(builder.getInt64Ty(), 2);
    write(index, read(index));
    Value *next = builder.CreateNUWAdd(index, builder.getInt64(1));
    index->addIncoming(builder.getInt64(0), before);
    index->addIncoming(next, loop);
    builder.CreateCondBr(builder.CreateICmpULT(next, builder.getInt64(count)), loop, after);
  }
  call.eraseFromParent();
}

bool isInSmallMemory(const GetElementPtrInst &address) {
  const auto *variable = dyn_cast<AllocaInst>(getUnderlyingObject(&address));
  return address.getAddressSpace() == LocalSpace || (variable && bytesOf(*variable) < SmallVariable);
}

void splitAddress(GetElementPtrInst &address) {
  MapVector<Value *, APInt> terms;
  APInt offset(64, 0);
  if (address.getType()->isVectorTy() ||
      !address.collectOffset(address.getModule()->getDataLayout(), 64, terms, offset))
    return;
  IRBuilder<> builder(&address);
  Value *pointer = address.getPointerOperand();
  for (auto [index, scale] : terms) {
    if (!isInSmallMemory(address))
      index = builder.CreateSExtOrTrunc(index, builder.getInt64Ty());
    else if (isa<ZExtInst, SExtInst>(index))
      index = builder.CreateIntCast(cast<CastInst>(index)->getOperand(0), builder.getInt32Ty(), isa<SExtInst>(index));
    else if (!index->getType()->isIntegerTy(64))
      index = builder.CreateSExtOrTrunc(index, builder.getInt32Ty());
    pointer = builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), scale.getZExtValue()), pointer, index);
  }
  if (!offset.isZero())
    pointer = builder.CreateGEP(builder.getInt8Ty(), pointer, builder.getInt(offset));
  replace(&address, pointer);
}

/// Undoes what LLVM's optimiser makes of additions, extensions, minima and maxima, in which strides are hard to see.
Value *plainForm(Instruction &instruction) {
  using namespace PatternMatch;
  if (!instruction.getType()->isIntegerTy() || instruction.getType()->isIntegerTy(1))
    return nullptr;
  IRBuilder<> builder(&instruction);
  Value *left = nullptr, *right = nullptr;
  const APInt *constant = nullptr;
  if (match(&instruction, m_Or(m_Value(left), m_APInt(constant))) && constant->ult(MaxWidth) &&
      MaskedValueIsZero(left, *constant, instruction.getModule()->getDataLayout()))
    return builder.CreateAdd(left, instruction.getOperand(1), "", true, true);
  if (instruction.getType()->isIntegerTy(64)) {
    if (match(&instruction, m_AShr(m_Shl(m_Value(left), m_SpecificInt(32)), m_SpecificInt(32))))
      return builder.CreateSExt(builder.CreateTrunc(left, builder.getInt32Ty()), instruction.getType());
    if (match(&instruction, m_And(m_Value(left), m_SpecificInt(UINT32_MAX))))
      return builder.CreateZExt(builder.CreateTrunc(left, builder.getInt32Ty()), instruction.getType());
  }
  switch (matchSelectPattern(&instruction, left, right).Flavor) {
  case SPF_SMIN: return builder.CreateBinaryIntrinsic(Intrinsic::smin, left, right);
  case SPF_SMAX: return builder.CreateBinaryIntrinsic(Intrinsic::smax, left, right);
  case SPF_UMIN: return builder.CreateBinaryIntrinsic(Intrinsic::umin, left, right);
  case SPF_UMAX: return builder.CreateBinaryIntrinsic(Intrinsic::umax, left, right);
  default: return nullptr;
  }
}

/// Whether only one work-item of a row gets past the condition.
bool picksOneItem(const Value *condition) {
  using namespace PatternMatch;
  if (const Value *left = nullptr, *right = nullptr; match(condition, m_LogicalAnd(m_Value(left), m_Value(right))))
    return picksOneItem(left) || picksOneItem(right);
  const auto *test = dyn_cast<ICmpInst>(condition);
  return test && test->getPredicate() == CmpInst::ICMP_EQ && Shapes::isId(test->getOperand(0)) &&
         isa<Constant>(test->getOperand(1));
}

} // namespace

bool normalise(Function &kernel, ShortVectors vectors, Toolchain &toolchain) {
  for (MemIntrinsic *call : collect<MemIntrinsic>(kernel))
    expandCopyOrFill(*call);
  toolchain.run(kernel, std::string(vectors == ShortVectors::Split ? "scalarizer," : "") + LowerSwitchPass);
  for (Instruction *instruction : collect(kernel))
    if (Value *plain = plainForm(*instruction))
      replace(instruction, plain);
  for (GetElementPtrInst *address : collect<GetElementPtrInst>(kernel))
    splitAddress(*address);
  toolchain.run(kernel, "early-cse,dce");
  for (BranchInst *branch : collect<BranchInst>(kernel))
    if (branch->isConditional() && picksOneItem(branch->getCondition()))
      branch->setMetadata(LLVMContext::MD_prof, MDBuilder(kernel.getContext()).createBranchWeights(1, 64));
  unifyExits(kernel);
  if (!makeLoopsCanonical(kernel, toolchain))
    return false;
  // The exits of loops, and of the function, may have got phis of whole vectors.
  if (vectors == ShortVectors::Split &&
      any_of(collect<PHINode>(kernel), [](const PHINode *phi) { return phi->getType()->isVectorTy(); }))
    toolchain.run(kernel, "scalarizer,dce");

  const Shapes shapes(kernel, Shapes::Across::Lanes);
  for (BinaryOperator *operation : collect<BinaryOperator>(kernel))
    if (operation->getType()->isIntegerTy() && operation->isCommutative() &&
        shapes.isUniform(operation->getOperand(0)) && !shapes.isUniform(operation->getOperand(1)))
      operation->swapOperands();
  return true;
}

void flattenGroups(Function &kernel, const std::optional<Size3> &groupSize) {
  for (CallInst *call : collect<CallInst>(kernel)) {
    const std::string_view name = primitiveOf(call);
    if (name != primitive::LocalId && name != primitive::GlobalId)
      continue;
    IRBuilder<> builder(call);
    auto ask = [&](std::string_view query, unsigned d) -> Value * {
      if (query == primitive::LocalSize && groupSize)
        return builder.getInt64((*groupSize)[d]);
      return createPrimitive(builder, query, builder.getInt64Ty(), builder.getInt32(d));
    };
    auto narrow = [&](Value *value) { return builder.CreateTrunc(value, builder.getInt32Ty()); };

    const unsigned dimension = dimensionOf(call);
    Value *id = narrow(ask(primitive::LocalId, 0));
    for (unsigned d = 0; d < dimension; ++d)
      id = builder.CreateUDiv(id, narrow(ask(primitive::LocalSize, d)));
    const bool isLast = groupSize && std::all_of(groupSize->begin() + dimension + 1, groupSize->end(),
                                                 [](uint32_t size) { return size == 1; });
    if (!isLast)
      id = builder.CreateURem(id, narrow(ask(primitive::LocalSize, dimension)));
    id = builder.CreateZExt(id, builder.getInt64Ty());
    if (name == primitive::GlobalId) {
      Value *start = builder.CreateMul(ask(primitive::GroupId, dimension), ask(primitive::LocalSize, dimension));
      id = builder.CreateAdd(id, builder.CreateAdd(start, ask(primitive::GlobalOffset, dimension)));
    }
    replace(call, id);
  }
}

} // namespace krn::driver::cpu
