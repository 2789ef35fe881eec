// The operations that LLVM lacks, as calls of the `__spirv_` functions that the translator turns into instructions. It
// reads only a function's name and LLVM type, but the name must be mangled, or it silently becomes an import.
#include "codegen/emitter.h"
#include "codegen/type_names.h"
#include "ir/text.h"

#include <spirv/unified1/spirv.hpp>

namespace krn::codegen {
namespace {

using ir::Op;

constexpr unsigned firstChannelOrder = 0x10B0, firstChannelDataType = 0x10D0; // CLK_R and CLK_SNORM_INT8

const char *spirvName(Op op, bool isFloat) {
  switch (op) {
  case Op::GlobalId: return "BuiltInGlobalInvocationId";
  case Op::LocalId: return "BuiltInLocalInvocationId";
  case Op::GroupId: return "BuiltInWorkgroupId";
  case Op::GlobalSize: return "BuiltInGlobalSize";
  case Op::LocalSize: return "BuiltInWorkgroupSize";
  case Op::NumGroups: return "BuiltInNumWorkgroups";
  case Op::GlobalOffset: return "BuiltInGlobalOffset";
  case Op::WorkDim: return "BuiltInWorkDim";
  case Op::EnqueuedLocalSize: return "BuiltInEnqueuedWorkgroupSize";
  case Op::SubGroupSize: return "BuiltInSubgroupSize";
  case Op::MaxSubGroupSize: return "BuiltInSubgroupMaxSize";
  case Op::NumSubGroups: return "BuiltInNumSubgroups";
  case Op::SubGroupId: return "BuiltInSubgroupId";
  case Op::SubGroupLocalId: return "BuiltInSubgroupLocalInvocationId";
  case Op::GroupAdd:
  case Op::SubGroupAdd: return isFloat ? "GroupFAdd" : "GroupIAdd";
  case Op::GroupMin:
  case Op::SubGroupMin: return isFloat ? "GroupFMin" : "GroupSMin";
  case Op::GroupMax:
  case Op::SubGroupMax: return isFloat ? "GroupFMax" : "GroupSMax";
  case Op::GroupUMin:
  case Op::SubGroupUMin: return "GroupUMin";
  case Op::GroupUMax:
  case Op::SubGroupUMax: return "GroupUMax";
  case Op::GroupBroadcast:
  case Op::SubGroupBroadcast: return "GroupBroadcast";
  case Op::SubGroupShuffle: return "GroupNonUniformShuffle";
  case Op::NonUniformAdd: return isFloat ? "GroupNonUniformFAdd" : "GroupNonUniformIAdd";
  case Op::NonUniformMul: return isFloat ? "GroupNonUniformFMul" : "GroupNonUniformIMul";
  case Op::NonUniformMin: return isFloat ? "GroupNonUniformFMin" : "GroupNonUniformSMin";
  case Op::NonUniformMax: return isFloat ? "GroupNonUniformFMax" : "GroupNonUniformSMax";
  case Op::NonUniformUMin: return "GroupNonUniformUMin";
  case Op::NonUniformUMax: return "GroupNonUniformUMax";
  case Op::NonUniformAnd: return "GroupNonUniformBitwiseAnd";
  case Op::NonUniformOr: return "GroupNonUniformBitwiseOr";
  case Op::NonUniformXor: return "GroupNonUniformBitwiseXor";
  case Op::SDot: return "SDotKHR";
  case Op::UDot: return "UDotKHR";
  case Op::SUDot: return "SUDotKHR";
  case Op::AtomicLoad: return "AtomicLoad";
  case Op::AtomicStore: return "AtomicStore";
  case Op::AtomicFMin: return "AtomicFMinEXT";
  case Op::AtomicFMax: return "AtomicFMaxEXT";
  case Op::AtomicAdd: return isFloat ? "AtomicFAddEXT" : "AtomicIAdd";
  case Op::AtomicAnd: return "AtomicAnd";
  case Op::AtomicOr: return "AtomicOr";
  case Op::AtomicXor: return "AtomicXor";
  case Op::AtomicSMin: return "AtomicSMin";
  case Op::AtomicSMax: return "AtomicSMax";
  case Op::AtomicUMin: return "AtomicUMin";
  case Op::AtomicUMax: return "AtomicUMax";
  case Op::AtomicExchange: return "AtomicExchange";
  case Op::AtomicCompareExchange: return "AtomicCompareExchange";
  case Op::FPToSI: return "ConvertFToS";
  case Op::FPToUI: return "ConvertFToU";
  case Op::SIToFP: return "ConvertSToF";
  case Op::UIToFP: return "ConvertUToF";
  case Op::FPTrunc: return "FConvert";
  default: throw InternalError("cannot emit " + std::string(ir::info(op).name));
  }
}

unsigned semanticsOf(ir::MemoryOrder order) {
  constexpr unsigned masks[] = {spv::MemorySemanticsMaskNone, spv::MemorySemanticsAcquireMask,
                                spv::MemorySemanticsReleaseMask, spv::MemorySemanticsAcquireReleaseMask,
                                spv::MemorySemanticsSequentiallyConsistentMask};
  return masks[unsigned(order)];
}

/// Collects the arguments of a call and their mangled types.
class Call {
public:
  Call(const Types &types, LlvmBuilder &builder) : types_(types), builder_(builder) {}

  Call &add(llvm::Value *value, const std::string &mangled) {
    arguments_.push_back(value);
    signature_ += mangled;
    return *this;
  }
  Call &add(llvm::Value *value, ir::Type type) {
    return add(builder_.CreateBitCast(value, types_(type)), mangle(type));
  }
  Call &number(unsigned value) { return add(builder_.getInt32(value), ir::I32); }
  Call &pointer(llvm::Value *value, ir::Type pointee) {
    auto space = ir::Space(value->getType()->getPointerAddressSpace());
    return add(builder_.CreateBitCast(value, types_.pointerTo(types_(pointee), space)), manglePointer(pointee, space));
  }

  llvm::Value *emit(const std::string &name, llvm::Type *result) {
    std::string full = "__spirv_" + name;
    return callExternal(builder_, "_Z" + std::to_string(full.size()) + full + (signature_.empty() ? "v" : signature_),
                        result, arguments_);
  }
  llvm::Value *emit(const std::string &name, ir::Type result) { return emit(name, types_(result)); }

private:
  const Types &types_;
  LlvmBuilder &builder_;
  llvm::SmallVector<llvm::Value *, 6> arguments_;
  std::string signature_;
};

class CallEmitter {
public:
  CallEmitter(Emission &emission, LlvmBuilder &builder, const ir::Instruction &instruction,
              llvm::ArrayRef<llvm::Value *> operands)
      : emission_(emission), builder_(builder), instruction_(instruction), operands_(operands),
        call_(emission.types, builder) {}

  llvm::Value *emit() {
    Op op = instruction_.op();
    if (instruction_.info().isBuiltin() || op == Op::Printf)
      return emitExtended();
    if (instruction_.has(ir::WorkItem))
      return addAll().emit(name(), result());
    if (op == Op::TrySpaceCast)
      return emitTrySpaceCast();
    if (instruction_.has(ir::Conversion))
      return emitConversion();
    if (instruction_.has(ir::Atomic))
      return emitAtomic();
    if (instruction_.has(ir::Fences))
      return emitBarrier();
    switch (op) {
    case Op::SubGroupBroadcast:
    case Op::SubGroupShuffle: return emitExchange();
    case Op::GroupBroadcast: return emitGroupBroadcast();
    case Op::Ballot: return emitBallot();
    case Op::SDot:
    case Op::UDot:
    case Op::SUDot: return addAll().number(spv::PackedVectorFormatPackedVectorFormat4x8BitKHR).emit(name(), result());
    case Op::ImageBlockRead: return addAll().emit("SubgroupImageBlockReadINTEL" + resultSuffix(), result());
    case Op::ImageBlockWrite: return addAll().emit("SubgroupImageBlockWriteINTEL", result());
    case Op::LoadHalf:
    case Op::StoreHalf: return emitHalfAccess();
    case Op::ImageRead: return addAll().emit("ImageRead" + resultSuffix(), result());
    case Op::ImageSample: return emitSample();
    case Op::ImageWrite: return addAll().emit("ImageWrite", result());
    case Op::ImageSize: return emitImageSize();
    case Op::ImageOrder: return emitImageEnumerator("ImageQueryOrder", firstChannelOrder);
    case Op::ImageDataType: return emitImageEnumerator("ImageQueryFormat", firstChannelDataType);
    default: return emitReductionOrScan();
    }
  }

private:
  ir::Type result() const { return instruction_.type(); }
  ir::Type type(unsigned index) const { return instruction_.operand(index)->type(); }
  unsigned constant(unsigned index) const { return *ir::constantBits(instruction_.operand(index)); }
  std::string name() const { return spirvName(instruction_.op(), result().isFloat()); }
  /// Tells apart functions that differ only in their result.
  std::string resultSuffix() const { return "_R" + openClName(result(), ir::Sign(!instruction_.is(Op::FPToUI))); }

  Call &add(unsigned index) { return call_.add(operands_[index], type(index)); }
  Call &addAll() {
    for (unsigned index = 0; index < operands_.size(); ++index)
      add(index);
    return call_;
  }

  llvm::Value *emitExtended() {
    std::string_view letters = instruction_.info().operands();
    for (unsigned index = 0; index < operands_.size(); ++index) {
      char letter = index < letters.size() ? letters[index] : '*';
      if (letter == 'P' || letter == 'Q')
        call_.pointer(operands_[index], letter == 'P' ? result() : ir::I32.withLanes(result().lanes()));
      else
        add(index);
    }
    return call_.emit("ocl_" + std::string(instruction_.info().name), result());
  }

  llvm::Value *emitConversion() {
    std::string suffix = instruction_.saturate ? "sat" : ir::roundingName(instruction_.rounding);
    return add(0).emit(name() + resultSuffix() + '_' + suffix, result());
  }

  llvm::Value *emitTrySpaceCast() {
    ir::Space space = result().space();
    auto [suffix, storage] = space == ir::Space::Global  ? std::pair("Global", spv::StorageClassCrossWorkgroup)
                             : space == ir::Space::Local ? std::pair("Local", spv::StorageClassWorkgroup)
                                                         : std::pair("Private", spv::StorageClassFunction);
    return add(0).number(storage).emit(std::string("GenericCastToPtrExplicit_To") + suffix, result());
  }

  Call &addScope(spv::Scope byDefault) {
    const spv::Scope scopes[] = {byDefault,           spv::ScopeInvocation, spv::ScopeSubgroup,
                                 spv::ScopeWorkgroup, spv::ScopeDevice,     spv::ScopeCrossDevice};
    return call_.number(scopes[unsigned(instruction_.scope)]);
  }

  llvm::Value *emitAtomic() {
    using Order = ir::MemoryOrder;
    auto addOrder = [&](Order order) {
      unsigned memories = spv::MemorySemanticsWorkgroupMemoryMask | spv::MemorySemanticsCrossWorkgroupMemoryMask;
      call_.number(order == Order::Default ? 0 : semanticsOf(order) | memories);
    };
    Order order = instruction_.order;
    call_.pointer(operands_[0], instruction_.is(Op::AtomicStore) ? type(1) : result());
    addScope(type(0).space() == ir::Space::Local ? spv::ScopeWorkgroup : spv::ScopeDevice);
    addOrder(order);
    if (instruction_.is(Op::AtomicCompareExchange)) // When it fails it only reads, so it has nothing to release.
      addOrder(order == Order::Release ? Order::Default : order == Order::AcquireRelease ? Order::Acquire : order);
    for (size_t index = operands_.size() - 1; index > 0; --index)
      add(index);
    return call_.emit(name(), result());
  }

  llvm::Value *emitReductionOrScan() {
    unsigned cluster = instruction_.has(ir::NonUniform) ? constant(2) : 0;
    call_.number(instruction_.has(ir::SeesSubGroup) ? spv::ScopeSubgroup : spv::ScopeWorkgroup);
    call_.number(cluster ? unsigned(spv::GroupOperationClusteredReduce) : constant(1));
    add(0);
    return (cluster ? call_.number(cluster) : call_).emit(name(), result());
  }

  llvm::Value *emitGroupBroadcast() {
    ir::Type idType = ir::I64.withLanes(3);
    llvm::Value *id = llvm::UndefValue::get(emission_.types(idType));
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      id = builder_.CreateInsertElement(id, operands_[1 + dimension], builder_.getInt32(dimension));
    call_.number(spv::ScopeWorkgroup);
    return add(0).add(id, idType).emit(name(), result());
  }

  llvm::Value *emitBallot() {
    llvm::Value *vote = builder_.CreateICmpNE(operands_[0], builder_.getInt32(0));
    return call_.number(spv::ScopeSubgroup).add(vote, "b").emit("GroupNonUniformBallot", result());
  }

  /// The core shuffle came with SPIR-V 1.3. Before that there is Intel's, which every Level Zero driver takes.
  llvm::Value *emitExchange() {
    if (instruction_.is(Op::SubGroupShuffle) && emission_.options.minorVersion < 3)
      return addAll().emit("SubgroupShuffleINTEL", result());
    call_.number(spv::ScopeSubgroup);
    return addAll().emit(name(), result());
  }

  llvm::Value *emitBarrier() {
    unsigned flags = constant(0);
    unsigned semantics = (flags & 1 ? spv::MemorySemanticsWorkgroupMemoryMask : 0) |
                         (flags & 2 ? spv::MemorySemanticsCrossWorkgroupMemoryMask : 0) |
                         (flags & 4 ? spv::MemorySemanticsImageMemoryMask : 0);
    if (instruction_.is(Op::Fence)) {
      ir::MemoryOrder order = instruction_.order;
      semantics |= semanticsOf(order == ir::MemoryOrder::Default ? ir::MemoryOrder::AcquireRelease : order);
      addScope(flags & 2 ? spv::ScopeDevice : spv::ScopeWorkgroup);
      return call_.number(semantics).emit("MemoryBarrier", ir::Void);
    }
    spv::Scope waiting = instruction_.is(Op::Barrier) ? spv::ScopeWorkgroup : spv::ScopeSubgroup;
    call_.number(waiting);
    addScope(waiting).number(semantics | spv::MemorySemanticsSequentiallyConsistentMask);
    return call_.emit("ControlBarrier", ir::Void);
  }

  llvm::Value *emitHalfAccess() {
    bool isStore = instruction_.is(Op::StoreHalf);
    if (isStore)
      add(1);
    call_.add(builder_.getInt64(0), ir::I64).pointer(operands_[0], ir::F16);
    if (instruction_.rounding == ir::Rounding::Default)
      return call_.emit(isStore ? "ocl_vstore_half" : "ocl_vload_half", result());
    unsigned mode = unsigned(instruction_.rounding) - unsigned(ir::Rounding::NearestEven) + spv::FPRoundingModeRTE;
    return call_.number(mode).emit("ocl_vstore_half_r", result());
  }

  llvm::Value *emitSample() {
    const Types &types = emission_.types;
    llvm::Value *pair = Call(types, builder_)
                            .add(operands_[0], type(0))
                            .add(operands_[1], type(1))
                            .emit("SampledImage", types.sampledImage(type(0)));
    call_.add(pair, mangleSampledImage(type(0)));
    add(2).number(spv::ImageOperandsLodMask).add(llvm::ConstantFP::get(types(ir::F32), 0), ir::F32);
    return call_.emit("ImageSampleExplicitLod" + resultSuffix(), result());
  }

  llvm::Value *emitImageSize() {
    constexpr unsigned dimensionCounts[] = {1, 2, 1, 2, 3, 3};
    ir::ImageShape shape = type(0).imageShape();
    ir::Type sizes = ir::I32.withLanes(dimensionCounts[unsigned(shape)]);
    if (constant(1) >= sizes.lanes())
      return builder_.getInt32(1);
    add(0);
    llvm::Value *all = shape == ir::ImageShape::LineBuffer
                           ? call_.emit("ImageQuerySize_Rint", sizes)
                           : call_.number(0).emit("ImageQuerySizeLod_R" + openClName(sizes), sizes);
    return sizes.isVector() ? builder_.CreateExtractElement(all, operands_[1]) : all;
  }

  llvm::Value *emitImageEnumerator(const char *query, unsigned first) {
    return builder_.CreateAdd(add(0).emit(query, result()), builder_.getInt32(first));
  }

  Emission &emission_;
  LlvmBuilder &builder_;
  const ir::Instruction &instruction_;
  llvm::ArrayRef<llvm::Value *> operands_;
  Call call_;
};

} // namespace

llvm::Value *emitSpirvCall(Emission &emission, LlvmBuilder &builder, const ir::Instruction &instruction,
                           llvm::ArrayRef<llvm::Value *> operands) {
  return CallEmitter(emission, builder, instruction, operands).emit();
}

llvm::Value *callExternal(LlvmBuilder &builder, llvm::StringRef name, llvm::Type *result,
                          llvm::ArrayRef<llvm::Value *> arguments) {
  llvm::Module &module = *builder.GetInsertBlock()->getModule();
  llvm::Function *function = module.getFunction(name);
  if (!function) {
    llvm::SmallVector<llvm::Type *, 6> parameters;
    for (llvm::Value *argument : arguments)
      parameters.push_back(argument->getType());
    function = llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                      llvm::Function::ExternalLinkage, name, module);
    function->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  }
  llvm::CallInst *call = builder.Insert(llvm::CallInst::Create(function, arguments));
  call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return call;
}

} // namespace krn::codegen
