// Splits the lanes' addresses into a common base and indices, and defines the functions that copy through them.
#include "driver/cpu/vectoriser/addresses.h"

#include "driver/cpu/calls.h"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace krn::driver::cpu {
namespace {

/// `void (ptr buffer, ptr base, ptr indices, i64 lanes)`
void defineCopy(Function &function, Addresses addresses, uint64_t bytes, uint64_t spacing,
                Addresses::Direction direction) {
  const bool isStore = direction == Addresses::FromBuffer;
  LLVMContext &context = function.getContext();
  BasicBlock *entry = BasicBlock::Create(context, "", &function), *loop = BasicBlock::Create(context, "", &function);
  BasicBlock *exit = BasicBlock::Create(context, "", &function);
  IRBuilder<>(entry).CreateBr(loop);
  IRBuilder<>(exit).CreateRetVoid();

  IRBuilder<> builder(loop);
  PHINode *left = builder.CreatePHI(builder.getInt64Ty(), 2);
  Value *lane = builder.CreateBinaryIntrinsic(Intrinsic::cttz, left, builder.getTrue());
  Type *indexType = addresses.indices->getType()->getScalarType();
  if (addresses.base)
    addresses.base = function.getArg(1);
  Value *memory =
      addresses.at(builder, builder.CreateLoad(indexType, builder.CreateGEP(indexType, function.getArg(2), lane)));
  Value *place = builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), spacing), function.getArg(0), lane);
  builder.CreateMemCpyInline(isStore ? memory : place, Align(1), isStore ? place : memory, Align(1),
                             builder.getInt64(bytes));
  Value *rest = builder.CreateAnd(left, builder.CreateSub(left, builder.getInt64(1)));
  left->addIncoming(function.getArg(3), entry);
  left->addIncoming(rest, loop);
  builder.CreateCondBr(builder.CreateIsNull(rest), exit, loop);
}

} // namespace

Addresses Addresses::strided(Lanes &lanes, Value *first, int64_t stride) {
  return {first, lanes.ramp(lanes.getInt32Ty()), stride, true, first->getType()};
}

Addresses Addresses::of(Lanes &lanes, Value *pointer) {
  if (const Shape shape = lanes.shapes.of(pointer); shape.kind == Shape::Strided)
    return strided(lanes, lanes.line(pointer).first, shape.stride);

  SmallVector<GetElementPtrInst *> uniform, varying;
  Value *root = pointer;
  while (!lanes.shapes.isUniform(root)) {
    auto *step = dyn_cast<GetElementPtrInst>(root);
    if (step && step->getNumIndices() == 1)
      (lanes.shapes.isUniform(step->getOperand(1)) ? uniform : varying).push_back(step);
    else if (!isa<AddrSpaceCastInst>(root))
      break;
    root = cast<Instruction>(root)->getOperand(0);
  }
  const bool areSmall =
      all_of(varying, [](const User *step) { return step->getOperand(1)->getType()->isIntegerTy(32); });
  if (!lanes.shapes.isUniform(root) || varying.empty() || (varying.size() > 1 && !areSmall))
    return {nullptr, lanes.CreatePtrToInt(lanes.wide(pointer), lanes.wideType(lanes.getInt64Ty())), 1, true,
            pointer->getType()};

  Addresses addresses{lanes.CreatePointerBitCastOrAddrSpaceCast(root, pointer->getType()), nullptr, 1, true,
                      pointer->getType()};
  for (const GetElementPtrInst *step : reverse(uniform))
    addresses.base = lanes.CreateGEP(step->getSourceElementType(), addresses.base, step->getOperand(1));
  Type *narrow = lanes.wideType(lanes.getInt32Ty());
  if (varying.size() > 1) {
    addresses.indices = Constant::getNullValue(narrow);
    for (const GetElementPtrInst *step : varying)
      addresses.indices =
          lanes.CreateAdd(lanes.CreateMul(lanes.wide(step->getOperand(1)), ConstantInt::get(narrow, scaleOf(*step))),
                          addresses.indices);
    return addresses;
  }
  Value *index = varying[0]->getOperand(1);
  addresses.scale = scaleOf(*varying[0]);
  if (isa<SExtInst, ZExtInst>(index) && cast<CastInst>(index)->getSrcTy()->getScalarSizeInBits() <= 32) {
    Value *source = cast<CastInst>(index)->getOperand(0);
    addresses.isSigned = isa<SExtInst>(index) || source->getType()->getScalarSizeInBits() < 32;
    // What all lanes add goes to the base, so that a walk along rows keeps its indices.
    for (Value *common = nullptr, *rest = nullptr;
         isa<SExtInst>(index) && match(source, m_NSWAdd(m_Value(rest), m_Value(common))) &&
         lanes.shapes.isUniform(common);
         source = rest)
      addresses.base = lanes.CreateGEP(varying[0]->getSourceElementType(), addresses.base,
                                       lanes.CreateSExt(common, lanes.getInt64Ty()));
    addresses.indices = lanes.CreateIntCast(lanes.wide(source), narrow, isa<SExtInst>(index));
    index = source;
  } else {
    addresses.indices = lanes.wide(index);
  }
  addresses.isSteady = !lanes.isRagged && lanes.isOutsideLoop(index, pointer);
  return addresses;
}

Value *Addresses::at(IRBuilderBase &builder, Value *index) const {
  index = builder.CreateIntCast(index, index->getType()->getWithNewBitWidth(64), isSigned);
  if (!base)
    return builder.CreateIntToPtr(index, index->getType()->getWithNewType(pointerType));
  return builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), std::abs(scale)), base,
                           scale < 0 ? builder.CreateNeg(index) : index);
}

unsigned Addresses::narrowBits(const Lanes &lanes) const {
  const auto *extended = dyn_cast<ZExtInst>(indices);
  const unsigned bits = extended ? extended->getSrcTy()->getScalarSizeInBits() : 0;
  return (bits == 8 || bits == 16) && bits * lanes.width >= 64 ? bits : 0;
}

Value *Addresses::ofLane(Lanes &lanes, unsigned lane) const {
  if (Type *type = indices->getType()->getScalarType(); stored)
    return at(lanes, lanes.CreateLoad(type, lanes.CreateConstGEP1_64(type, stored, lane)));
  // Bytes that index a table come out of the vector eight at a time, or are never loaded into one.
  const unsigned bits = narrowBits(lanes);
  if (bits == 0)
    return at(lanes, lanes.CreateExtractElement(indices, lane));
  Value *words = lanes.CreateBitCast(cast<User>(indices)->getOperand(0),
                                     FixedVectorType::get(lanes.getInt64Ty(), bits * lanes.width / 64));
  Value *shifted = lanes.CreateLShr(lanes.CreateExtractElement(words, lane * bits / 64), lane * bits % 64);
  return at(lanes, lanes.CreateAnd(shifted, maskTrailingOnes<uint64_t>(bits)));
}

bool Addresses::suitsWordGather() const {
  return base && isSigned && !isSteady && indices->getType()->isIntOrIntVectorTy(32) &&
         is_contained({1L, 2L, 4L, 8L}, scale);
}

Value *Addresses::lowBits(Lanes &lanes) const {
  Value *low = lanes.CreateIntCast(indices, lanes.wideType(lanes.getInt32Ty()), isSigned);
  if (!base)
    return low;
  low = lanes.CreateMul(low, ConstantInt::get(low->getType(), static_cast<uint32_t>(scale)));
  return lanes.CreateAdd(low, lanes.CreateVectorSplat(lanes.width, lanes.CreatePtrToInt(base, lanes.getInt32Ty())));
}

void Addresses::prepareLanes(Lanes &lanes) {
  if (!isSteady && narrowBits(lanes) == 0)
    store(lanes);
}

void Addresses::store(Lanes &lanes) {
  AllocaInst *buffer = lanes.buffer(indices->getType()->getScalarSizeInBits() / 8 * lanes.width, 1);
  lanes.CreateAlignedStore(indices, buffer, buffer->getAlign());
  stored = buffer;
}

void Addresses::makeSafe(Lanes &lanes) {
  if (!lanes.mask)
    return;
  Value *own = narrowBits(lanes) != 0 ? cast<User>(indices)->getOperand(0) : indices;
  Value *safe = lanes.CreateVectorSplat(lanes.width, lanes.CreateExtractElement(own, lanes.firstActive()));
  indices = lanes.CreateZExt(lanes.CreateSelect(lanes.mask, own, safe), indices->getType());
}

void Addresses::copy(Lanes &lanes, Value *buffer, uint64_t bytes, uint64_t spacing, Direction direction) {
  const unsigned indexBits = indices->getType()->getScalarSizeInBits();
  store(lanes);

  const std::string name =
      (Twine(direction == FromBuffer ? "scatter." : "gather.") + Twine(bytes) + ".of" + Twine(spacing) +
       (isSigned ? ".i" : ".u") + Twine(indexBits) + ".x" + Twine(base ? scale : 0))
          .str();
  Type *pointer = lanes.getPtrTy();
  Value *start = base ? lanes.CreatePointerBitCastOrAddrSpaceCast(base, pointer) : UndefValue::get(pointer);
  CallInst *call =
      createPrimitive(lanes, name, lanes.getVoidTy(),
                      {buffer, start, stored, lanes.CreateZExt(lanes.bits(lanes.mask), lanes.getInt64Ty())});
  call->setCallingConv(lanes.machine.isX86 ? CallingConv::PreserveAll : CallingConv::PreserveMost);
  Function &function = *call->getCalledFunction();
  if (!function.isDeclaration())
    return;
  function.setCallingConv(call->getCallingConv());
  function.setLinkage(GlobalValue::InternalLinkage);
  function.setDoesNotThrow();
  if (lanes.machine.isX86) // LLVM would clear the upper halves of the registers that it has just restored.
    function.addFnAttr("target-features", lanes.machine.features + ",-vzeroupper");
  defineCopy(function, *this, bytes, spacing, direction);
}

} // namespace krn::driver::cpu
