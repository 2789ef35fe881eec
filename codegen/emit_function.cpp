// A function's body. Each detour below is round a construct that translator 15 gets wrong; test/codegen/ has them all.
#include "codegen/emitter.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace krn::codegen {
namespace {

using ir::Op;
using Llvm = llvm::Instruction;

/// LLVM's opcode or predicate for an operation that differs from LLVM's only in name.
template <typename Code>
std::optional<Code> lookUp(Op op, std::initializer_list<std::pair<Op, Code>> table) {
  for (auto [ours, theirs] : table)
    if (ours == op)
      return theirs;
  return std::nullopt;
}

// clang-format off
std::optional<Llvm::BinaryOps> binaryOpcode(Op op) {
  return lookUp<Llvm::BinaryOps>(op, {
      {Op::Add, Llvm::Add},   {Op::Sub, Llvm::Sub},   {Op::Mul, Llvm::Mul},   {Op::SDiv, Llvm::SDiv}, {Op::UDiv, Llvm::UDiv},
      {Op::SRem, Llvm::SRem}, {Op::URem, Llvm::URem}, {Op::Shl, Llvm::Shl},   {Op::LShr, Llvm::LShr}, {Op::AShr, Llvm::AShr},
      {Op::And, Llvm::And},   {Op::Or, Llvm::Or},     {Op::Xor, Llvm::Xor},   {Op::FAdd, Llvm::FAdd}, {Op::FSub, Llvm::FSub},
      {Op::FMul, Llvm::FMul}, {Op::FDiv, Llvm::FDiv}});
}

std::optional<Llvm::CastOps> castOpcode(Op op) {
  return lookUp<Llvm::CastOps>(op, {
      {Op::Narrow, Llvm::Trunc},  {Op::ZExt, Llvm::ZExt},       {Op::SExt, Llvm::SExt},         {Op::FPTrunc, Llvm::FPTrunc},
      {Op::FPExt, Llvm::FPExt},   {Op::FPToSI, Llvm::FPToSI},   {Op::FPToUI, Llvm::FPToUI},     {Op::SIToFP, Llvm::SIToFP},
      {Op::UIToFP, Llvm::UIToFP}, {Op::Bitcast, Llvm::BitCast}, {Op::PtrToInt, Llvm::PtrToInt}, {Op::IntToPtr, Llvm::IntToPtr}});
}

std::optional<llvm::CmpInst::Predicate> predicate(Op op) {
  using Cmp = llvm::CmpInst;
  return lookUp<Cmp::Predicate>(op, {
      {Op::Eq, Cmp::ICMP_EQ},   {Op::Ne, Cmp::ICMP_NE},   {Op::SLt, Cmp::ICMP_SLT}, {Op::SLe, Cmp::ICMP_SLE},
      {Op::ULt, Cmp::ICMP_ULT}, {Op::ULe, Cmp::ICMP_ULE}, {Op::FEq, Cmp::FCMP_OEQ}, {Op::FNe, Cmp::FCMP_UNE},
      {Op::FLt, Cmp::FCMP_OLT}, {Op::FLe, Cmp::FCMP_OLE}});
}
// clang-format on

class FunctionEmitter {
public:
  FunctionEmitter(Emission &emission, const ir::Function &source)
      : emission_(emission), types_(emission.types), source_(source), function_(*emission.functions.lookup(&source)),
        builder_(function_.getContext()), values_(source.valueCount()), blocks_(source.blockCount()) {}

  void emit() {
    if (source_.fastMath)
      builder_.setFastMathFlags(llvm::FastMathFlags::getFast());
    for (const ir::Parameter *parameter : source_.parameters())
      values_[parameter->id()] = function_.getArg(parameter->index());

    // SPIR-V wants each block after its dominators, and the variables before all else.
    std::vector<ir::Block *> order = ir::reversePostOrder(source_);
    for (ir::Block *block : order) {
      builder_.SetInsertPoint(blocks_[block->id()] = newBlock());
      for (ir::Instruction &instruction : *block)
        if (instruction.is(Op::Phi))
          values_[instruction.id()] = builder_.CreatePHI(types_(instruction.type()), instruction.operands().size());
        else if (instruction.is(Op::Alloca))
          values_[instruction.id()] = emitAlloca(instruction);
    }
    for (ir::Block *block : order) {
      builder_.SetInsertPoint(blocks_[block->id()]);
      for (ir::Instruction &instruction : *block)
        if (!values_[instruction.id()])
          values_[instruction.id()] = emit(instruction);
    }
  }

private:
  llvm::BasicBlock *newBlock(llvm::BasicBlock *after = nullptr) {
    return llvm::BasicBlock::Create(function_.getContext(), "", &function_, after ? after->getNextNode() : nullptr);
  }

  llvm::Value *constant(const ir::Constant &source) {
    ir::Type type = source.type();
    if (type == ir::Type::sampler())
      return callExternal(builder_, "__translate_sampler_initializer", types_(type), builder_.getInt32(source.bits()));
    if (type.isImage())
      return llvm::UndefValue::get(types_(type));
    if (source.isZero())
      return llvm::Constant::getNullValue(types_(type));
    llvm::SmallVector<llvm::Constant *, 16> lanes;
    for (uint64_t bits : source.lanes())
      lanes.push_back(llvm::ConstantExpr::getBitCast(builder_.getIntN(type.bits(), bits), types_(type.scalar())));
    return type.isVector() ? llvm::ConstantVector::get(lanes) : lanes.front();
  }

  /// A pointer keeps whatever pointee type it was made with.
  llvm::Value *value(const ir::Value *source) {
    emission_.usesHalfValues |= source->type().scalar() == ir::F16;
    if (source->isLocal())
      return values_[source->id()];
    if (const auto *global = ir::dyn_cast<ir::Global>(source))
      return emission_.globals.lookup(global);
    return constant(*ir::cast<ir::Constant>(source));
  }

  llvm::Value *as(llvm::Type *type, const ir::Value *source) { return builder_.CreateBitCast(value(source), type); }
  llvm::Value *plain(const ir::Value *source) { return as(types_(source->type()), source); }
  llvm::Value *pointerTo(llvm::Type *pointee, const ir::Value *pointer) {
    return as(types_.pointerTo(pointee, pointer->type().space()), pointer);
  }

  void setLine(ir::Location location) {
    llvm::DISubprogram *subprogram = function_.getSubprogram();
    if (!subprogram)
      return;
    llvm::LLVMContext &context = function_.getContext();
    auto *file = llvm::DIFile::get(context, emission_.source.files[location.file], "");
    auto *scope = llvm::DILexicalBlockFile::get(context, subprogram, file, 0);
    builder_.SetCurrentDebugLocation(llvm::DILocation::get(context, location.line, location.column, scope));
  }

  llvm::Value *emit(const ir::Instruction &instruction) {
    setLine(instruction.location);
    emission_.usesHalfValues |= instruction.type().scalar() == ir::F16;
    auto operand = [&](unsigned index) { return value(instruction.operand(index)); };
    if (instruction.saturate || instruction.rounding != ir::Rounding::Default)
      return emitAsCall(instruction);
    if (instruction.isGuard()) // These are selects, which keep LLVM's poison in the second operand out of the result.
      return instruction.is(Op::And) ? builder_.CreateLogicalAnd(operand(0), operand(1))
                                     : builder_.CreateLogicalOr(operand(0), operand(1));
    if (auto opcode = binaryOpcode(instruction.op())) {
      auto *result = llvm::cast<Llvm>(builder_.CreateBinOp(*opcode, operand(0), operand(1)));
      if (instruction.noSignedWrap)
        result->setHasNoSignedWrap();
      return result;
    }
    if (auto opcode = castOpcode(instruction.op()))
      return builder_.CreateCast(*opcode, operand(0), types_(instruction.type()));
    if (auto comparison = predicate(instruction.op()))
      return emitCompare(*comparison, instruction);

    switch (instruction.op()) {
    case Op::FNeg: return builder_.CreateFNeg(operand(0));
    case Op::Select: return emitSelect(instruction);
    case Op::Vector: return emitVector(instruction);
    case Op::Extract: return builder_.CreateExtractElement(operand(0), laneIndex(instruction));
    case Op::Insert: return builder_.CreateInsertElement(operand(0), operand(1), laneIndex(instruction));
    case Op::SpaceCast: return builder_.CreateAddrSpaceCast(plain(instruction.operand(0)), types_(instruction.type()));
    case Op::PtrAdd: return emitPtrAdd(instruction);
    case Op::Load:
    case Op::Store:
    case Op::Copy:
    case Op::Clear: return emitAccess(instruction);
    case Op::Call: return emitCall(instruction);
    case Op::Jump:
    case Op::Branch:
    case Op::Switch: return emitBranch(instruction);
    case Op::Return:
      return instruction.operands().empty() ? builder_.CreateRetVoid()
                                            : builder_.CreateRet(plain(instruction.operand(0)));
    case Op::Unreachable: return builder_.CreateUnreachable();
    default: return emitAsCall(instruction);
    }
  }

  llvm::Value *emitAsCall(const ir::Instruction &instruction) {
    llvm::SmallVector<llvm::Value *, 4> operands;
    for (ir::Value *source : instruction.operands())
      operands.push_back(value(source));
    return emitSpirvCall(emission_, builder_, instruction, operands);
  }

  llvm::Value *emitAlloca(const ir::Instruction &instruction) {
    const llvm::IRBuilderBase::InsertPointGuard keepLine(builder_); // or the phis that follow would take this one
    setLine(instruction.location);
    llvm::AllocaInst *variable = builder_.CreateAlloca(types_.storage(instruction.element, instruction.bytes));
    variable->setAlignment(llvm::Align(instruction.align));
    return variable;
  }

  /// Before SPIR-V 1.4, pointers can be compared only as integers.
  llvm::Value *emitCompare(llvm::CmpInst::Predicate comparison, const ir::Instruction &instruction) {
    llvm::Value *sides[] = {value(instruction.operand(0)), value(instruction.operand(1))};
    if (instruction.operand(0)->type().isPointer())
      for (llvm::Value *&side : sides)
        side = builder_.CreatePtrToInt(side, builder_.getInt64Ty());
    return builder_.CreateCmp(comparison, sides[0], sides[1]);
  }

  llvm::Value *emitSelect(const ir::Instruction &instruction) {
    ir::Type type = instruction.type();
    llvm::Value *condition = value(instruction.operand(0));
    llvm::Value *then = plain(instruction.operand(1)), *otherwise = plain(instruction.operand(2));
    if (type.isVector() && !instruction.operand(0)->type().isVector())
      condition = gather(type.lanes(), [&](unsigned) { return condition; });
    if (type.isNumber() || type.isBool() || type.isPointer())
      return builder_.CreateSelect(condition, then, otherwise);

    // OpSelect takes no images, samplers or events, but OpPhi does.
    llvm::BasicBlock *start = builder_.GetInsertBlock(), *detour = newBlock(start), *join = newBlock(detour);
    builder_.CreateCondBr(condition, detour, join);
    builder_.SetInsertPoint(detour);
    builder_.CreateBr(join);
    builder_.SetInsertPoint(join);
    llvm::PHINode *phi = builder_.CreatePHI(types_(type), 2);
    phi->addIncoming(then, detour);
    phi->addIncoming(otherwise, start);
    return phi;
  }

  llvm::Value *gather(unsigned lanes, llvm::function_ref<llvm::Value *(unsigned)> laneValue) {
    llvm::Value *vector = nullptr;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      llvm::Value *scalar = laneValue(lane);
      if (!vector)
        vector = llvm::UndefValue::get(llvm::FixedVectorType::get(scalar->getType(), lanes));
      vector = builder_.CreateInsertElement(vector, scalar, builder_.getInt32(lane));
    }
    return vector;
  }

  llvm::Value *emitVector(const ir::Instruction &instruction) {
    return gather(instruction.type().lanes(), [&](unsigned lane) { return value(instruction.operand(lane)); });
  }

  /// An index out of range would be invalid SPIR-V if constant, and poison to a consumer if not.
  llvm::Value *laneIndex(const ir::Instruction &instruction) {
    unsigned last = instruction.operand(0)->type().lanes() - 1;
    const ir::Value *index = instruction.operands().back();
    const bool wraps = llvm::isMask_32(last); // A code generator sees when masking does nothing.
    if (std::optional<uint64_t> known = ir::constantBits(index))
      return builder_.getInt32(wraps ? *known & last : std::min<uint64_t>(*known, last));
    if (wraps)
      return builder_.CreateAnd(value(index), last);
    llvm::Value *isInRange = builder_.CreateICmpULE(value(index), builder_.getInt32(last));
    return builder_.CreateSelect(isInRange, value(index), builder_.getInt32(last));
  }

  /// Steps over the type that is then loaded or stored, where that has the right size, which saves a cast.
  llvm::Value *emitPtrAdd(const ir::Instruction &instruction) {
    if (instruction.bytes == 0)
      return value(instruction.operand(0));
    llvm::Type *element = types_.blob(instruction.bytes, 4);
    for (auto [user, index] : instruction.uses().take_front(1))
      if (index == 0 && (user->is(Op::Load) || user->is(Op::Store)) && accessed(*user).size() == instruction.bytes)
        element = types_(accessed(*user));
    return builder_.CreateGEP(element, pointerTo(element, instruction.operand(0)), value(instruction.operand(1)));
  }

  static ir::Type accessed(const ir::Instruction &access) {
    return access.is(Op::Store) ? access.operand(1)->type() : access.type();
  }

  llvm::Value *emitAccess(const ir::Instruction &instruction) {
    llvm::Align align(instruction.align);
    const ir::Value *address = instruction.operand(0);
    bool isVolatile = instruction.isVolatile;
    if (instruction.is(Op::Load) || instruction.is(Op::Store)) {
      llvm::Type *type = types_(accessed(instruction));
      llvm::Value *pointer = pointerTo(type, address);
      if (instruction.is(Op::Load))
        return builder_.CreateAlignedLoad(type, pointer, align, isVolatile);
      return builder_.CreateAlignedStore(plain(instruction.operand(1)), pointer, align, isVolatile);
    }
    if (instruction.bytes == 0) // which SPIR-V forbids
      return nullptr;
    llvm::Value *to = plain(address);
    if (instruction.is(Op::Clear))
      return builder_.CreateMemSet(to, builder_.getInt8(0), instruction.bytes, align, isVolatile);
    return builder_.CreateMemCpy(to, align, plain(instruction.operand(1)), align, instruction.bytes, isVolatile);
  }

  llvm::Value *emitCall(const ir::Instruction &instruction) {
    llvm::Function *callee = emission_.functions.lookup(instruction.callee);
    llvm::SmallVector<llvm::Value *> arguments;
    for (llvm::Argument &parameter : callee->args())
      arguments.push_back(as(parameter.getType(), instruction.operand(parameter.getArgNo())));
    llvm::CallInst *call = builder_.CreateCall(callee, arguments);
    call->setCallingConv(callee->getCallingConv());
    return call;
  }

  /// Feeds the phis of `target` and returns the block to branch to. LLVM's phis have an entry for each edge and
  /// SPIR-V's for each block, so edges that may be repeated go through a block of their own.
  llvm::BasicBlock *emitEdge(const ir::Block &from, const ir::Block &target, bool isRepeated) {
    llvm::BasicBlock *entry = blocks_[target.id()], *exit = builder_.GetInsertBlock();
    llvm::SmallVector<ir::Instruction *> phis = target.phis();
    if (isRepeated && !phis.empty()) {
      exit = newBlock(exit);
      llvm::BranchInst::Create(std::exchange(entry, exit), exit);
    }
    for (ir::Instruction *phi : phis)
      llvm::cast<llvm::PHINode>(values_[phi->id()])->addIncoming(plain(phi->incomingFor(&from)), exit);
    return entry;
  }

  llvm::Value *emitBranch(const ir::Instruction &instruction) {
    llvm::SmallDenseMap<const ir::Block *, unsigned> edgeCounts;
    for (ir::Block *target : instruction.targets())
      ++edgeCounts[target];
    llvm::SmallDenseMap<const ir::Block *, llvm::BasicBlock *> entries;
    for (ir::Block *target : instruction.targets())
      if (!entries.count(target))
        entries[target] = emitEdge(*instruction.block(), *target, edgeCounts[target] > 1);
    auto target = [&](unsigned index) { return entries[instruction.target(index)]; };

    if (entries.size() == 1)
      return builder_.CreateBr(target(0));
    if (instruction.is(Op::Branch))
      return builder_.CreateCondBr(value(instruction.operand(0)), target(0), target(1));
    llvm::SwitchInst *choice = builder_.CreateSwitch(value(instruction.operand(0)), target(0));
    for (unsigned index = 1; index < instruction.operands().size(); ++index)
      choice->addCase(llvm::cast<llvm::ConstantInt>(value(instruction.operand(index))), target(index));
    return choice;
  }

  Emission &emission_;
  const Types &types_;
  const ir::Function &source_;
  llvm::Function &function_;
  LlvmBuilder builder_;
  std::vector<llvm::Value *> values_;
  std::vector<llvm::BasicBlock *> blocks_;
};

} // namespace

void emitBody(Emission &emission, const ir::Function &function) { FunctionEmitter(emission, function).emit(); }

} // namespace krn::codegen
