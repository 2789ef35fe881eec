// The subset's rules for what stands outside functions: extensions, kernels, types, constants and variables.
#include "driver/spirv/subset.h"
#include "driver/spirv/types.h"

#include <set>

namespace krn::driver::spirv {
namespace {

using namespace spv;

constexpr unsigned MaxDepth = 255; // The translator follows types and constants on the host's stack.
constexpr uint64_t MaxTypeBytes = uint64_t{1} << 40, MaxVariableBytes = 256 << 20;
constexpr uint64_t MaxValueBytes = 65535; // LLVM splits a value into its scalars, and counts those in 16 bits.

constexpr std::string_view Extensions[] = {
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_optnone",
    "SPV_INTEL_subgroups",
    "SPV_INTEL_unstructured_loop_controls",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_float_controls",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
};

/// Those that Program reads, those that are hints, and those that ask for what every device does anyway.
constexpr ExecutionMode Modes[] = {
    ExecutionModeLocalSize,       ExecutionModeLocalSizeId,     ExecutionModeSubgroupSize,
    ExecutionModeLocalSizeHint,   ExecutionModeLocalSizeHintId, ExecutionModeVecTypeHint,
    ExecutionModeContractionOff,  ExecutionModeDenormPreserve,  ExecutionModeSignedZeroInfNanPreserve,
    ExecutionModeRoundingModeRTE,
};

constexpr StorageClass Storage[] = {StorageClassUniformConstant, StorageClassInput,    StorageClassWorkgroup,
                                    StorageClassCrossWorkgroup,  StorageClassFunction, StorageClassGeneric};

constexpr BuiltIn VectorBuiltIns[] = {
    BuiltInGlobalInvocationId, BuiltInLocalInvocationId, BuiltInWorkgroupId,           BuiltInGlobalOffset,
    BuiltInGlobalSize,         BuiltInWorkgroupSize,     BuiltInEnqueuedWorkgroupSize, BuiltInNumWorkgroups,
};
constexpr BuiltIn MaskBuiltIns[] = {BuiltInSubgroupEqMask, BuiltInSubgroupGeMask, BuiltInSubgroupGtMask,
                                    BuiltInSubgroupLeMask, BuiltInSubgroupLtMask};
constexpr BuiltIn ScalarBuiltIns[] = {
    BuiltInWorkDim,
    BuiltInGlobalLinearId,
    BuiltInLocalInvocationIndex,
    BuiltInSubgroupSize,
    BuiltInSubgroupMaxSize,
    BuiltInNumSubgroups,
    BuiltInNumEnqueuedSubgroups,
    BuiltInSubgroupId,
    BuiltInSubgroupLocalInvocationId,
};

template <typename T, size_t Size, typename Value>
bool contains(const T (&list)[Size], Value value) {
  return std::ranges::count(list, static_cast<T>(value)) != 0;
}

class Checker {
public:
  explicit Checker(const Binary &binary) : binary_(binary) {}

  void check(const Instruction &instruction) {
    current_ = &instruction;
    if (instruction.type && !instruction.isAnyOf({OpFunction, OpFunctionCall, OpExtInst}))
      expect(typeAt(instruction.type).isValue(), "it has no type that a value can have");
    if (const Decoration *alignment = binary_.find(instruction.result, DecorationAlignment))
      expect(isAlignment(alignment->values[0]), "its alignment is not a power of two up to 65536");
    if (instruction.opcode == OpVariable && samplerIn(binary_, instruction.result))
      return;
    if (instruction.opcode == OpVariable)
      checkVariable();
    if (instruction.function)
      checkValueSizes();
    else
      checkGlobal();
  }

private:
  struct Facts {
    unsigned depth = 0;
    uint64_t bytes = 0; ///< Of a type, without padding.
    bool holdsPointer = false;
  };

  void expect(bool condition, const char *reason) const {
    if (!condition)
      refuse(*current_, reason);
  }
  Type typeAt(Id id) const { return {binary_, id}; }
  Facts factsOf(Type type) {
    return type.is(OpTypePointer) ? Facts{.bytes = 8, .holdsPointer = true} : facts_[type.id()];
  }

  void checkGlobal() {
    const auto operands = current_->operands;
    switch (current_->opcode) {
    case OpMemoryModel:
    case OpTypeForwardPointer: return;
    case OpExtension:
      if (!contains(Extensions, current_->text(0)))
        refuse("the extension " + std::string(current_->text(0)) + " is not supported");
      return;
    case OpExtInstImport:
      return expect(current_->text(0) == "OpenCL.std", "the only set of instructions is OpenCL.std");
    case OpEntryPoint: return checkEntryPoint();
    case OpExecutionMode:
    case OpExecutionModeId:
      return expect(contains(Modes, operands[1]), "the mode is not supported");
      // clang-format off
    case OpVariable: case OpUndef: case OpConstant: case OpConstantTrue: case OpConstantFalse: case OpConstantNull:
    case OpConstantComposite: case OpConstantSampler: case OpSpecConstant: case OpSpecConstantTrue:
    case OpSpecConstantFalse: case OpSpecConstantComposite: case OpSpecConstantOp:
      return checkNesting();
    // clang-format on
    default: checkType(); return checkNesting();
    }
  }

  void checkEntryPoint() {
    expect(current_->operands[0] == ExecutionModelKernel, "it is not a kernel");
    const std::string_view name = current_->text(2);
    const bool isReserved = name.find('.') != name.npos || name.find("__spirv_") != name.npos ||
                            name.starts_with("__translate_") || name.starts_with('\1');
    expect(!name.empty() && !isReserved, "the kernel's name is empty or reserved");
    expect(kernelNames_.insert(name).second && kernels_.insert(current_->operands[1]).second,
           "another kernel has the same name or the same function");
  }

  /// Only a struct may look ahead, to a pointer.
  void checkNesting() {
    unsigned depth = 0;
    for (Id use : current_->uses) {
      const Instruction &part = binary_.definition(use);
      expect(!part.function && (&part < current_ || (current_->opcode == OpTypeStruct && part.opcode == OpTypePointer)),
             "it uses something that is defined later");
      expect(!current_->type || (part.type && !builtInAccess(binary_, use) && part.opcode != OpConstantSampler &&
                                 !samplerIn(binary_, use)),
             "it is not made of constants");
      depth = std::max(depth, facts_[use].depth + 1);
    }
    expect(depth <= MaxDepth, "it is nested too deeply");
    facts_[current_->result].depth = depth;
  }

  void checkType() {
    const Type type = typeAt(current_->result);
    Facts &facts = facts_[current_->result];
    switch (current_->opcode) {
    case OpTypeVoid:
    case OpTypeOpaque:
    case OpTypeSampler:
    case OpTypeSampledImage: return;
    case OpTypeEvent: facts.bytes = 8; return;
    case OpTypeBool:
    case OpTypeInt:
    case OpTypeFloat:
    case OpTypeVector: facts.bytes = std::max(type.scalarBits() / 8, 1U) * type.lanes(); return;
    case OpTypeArray:
    case OpTypeStruct: return checkAggregate(type, facts);
    case OpTypePointer: return checkPointer(type);
    case OpTypeImage: return checkImage();
    case OpTypeFunction:
      for (const Id &part : current_->operands)
        expect((typeAt(part).isValue() && !typeAt(part).is(OpTypeSampledImage)) ||
                   (typeAt(part).is(OpTypeVoid) && &part == &current_->operands[0]),
               "a function cannot take or return that type");
      return;
    default: refuse(*current_, "it is not supported");
    }
  }

  void checkAggregate(Type type, Facts &facts) {
    const bool isArray = type.is(OpTypeArray);
    expect(!isArray || type.parts() != 0, "its length is not a plain constant");
    for (uint64_t i = 0; i < (isArray ? 1 : type.parts()); ++i) {
      expect(type.part(i).isData() || type.part(i).is(OpTypeEvent), "it cannot hold that type");
      facts.bytes += std::max<uint64_t>(factsOf(type.part(i)).bytes, 1);
      facts.holdsPointer |= factsOf(type.part(i)).holdsPointer;
    }
    expect(facts.bytes <= MaxTypeBytes / (isArray ? type.parts() : 1), "it is too large");
    facts.bytes *= isArray ? type.parts() : 1;
  }

  void checkPointer(Type type) {
    const Type pointee = type.pointee();
    expect(contains(Storage, type.storage()), "the storage class is not OpenCL's");
    expect((pointee.isValue() && !pointee.is(OpTypeSampledImage)) || pointee.is(OpTypeOpaque),
           "it cannot point to that type");
    const bool isVariable = pointee.is(OpTypePointer) && type.storage() == StorageClassFunction;
    if (binary_.has32BitAddresses() && factsOf(pointee).holdsPointer && !isVariable)
      refuseNarrowPointers("it keeps pointers in memory");
  }

  void checkImage() const {
    const auto operands = current_->operands;
    const uint32_t dimensions = operands[1], depth = operands[2], arrayed = operands[3];
    const bool hasLayers = dimensions == Dim1D || dimensions == Dim2D;
    expect(typeAt(operands[0]).is(OpTypeVoid) && (hasLayers || dimensions == Dim3D || dimensions == DimBuffer) &&
               depth <= (dimensions == Dim2D) && arrayed <= hasLayers && (operands[4] | operands[5] | operands[6]) == 0,
           "it is not one of OpenCL's single-sample images");
  }

  bool isImported() const {
    const Decoration *linkage = binary_.find(current_->result, DecorationLinkageAttributes);
    return linkage && linkage->values.back() == LinkageTypeImport;
  }

  void checkVariable() {
    const Type pointer = typeAt(current_->type), type = pointer.pointee();
    const bool hasValue = current_->operands.size() > 1;
    expect(type.isValue() && pointer.storage() == current_->operands[0], "it has no type that a variable can have");
    expect(!hasValue || Type::of(binary_, current_->operands[1]) == type, "its initial value has another type");
    expect(factsOf(type).bytes <= MaxVariableBytes, "it is larger than 256 MiB");
    if (const Decoration *builtIn = binary_.find(current_->result, DecorationBuiltIn)) {
      const bool isVector = contains(VectorBuiltIns, builtIn->values[0]);
      const bool isMask = contains(MaskBuiltIns, builtIn->values[0]);
      expect(isVector || isMask || contains(ScalarBuiltIns, builtIn->values[0]),
             "the built-in variable is not supported");
      return expect(!current_->function && !hasValue && type.scalar().is(OpTypeInt) && type.scalarBits() >= 32 &&
                        type.lanes() == (isVector ? 3
                                         : isMask ? 4
                                                  : 1) &&
                        builtIns_.insert(builtIn->values[0]).second,
                    "the built-in variable is declared wrongly or twice");
    }
    switch (pointer.storage()) {
    case StorageClassFunction: return;
    case StorageClassWorkgroup:
      return expect(type.isData() && !hasValue, "local memory holds only data, with no initial value");
    case StorageClassUniformConstant:
      return expect(type.isData() && hasValue, "the constant is not defined in this module");
    case StorageClassCrossWorkgroup:
      return expect(type.isData() && !isImported(), "the variable is not defined in this module");
    default: refuse(*current_, "a variable cannot have that storage class");
    }
  }

  void checkValueSizes() {
    const auto fits = [&](Id type) {
      return !type || !typeAt(type).isAggregate() || facts_[type].bytes <= MaxValueBytes;
    };
    bool allFit = fits(current_->type);
    for (Id use : current_->uses)
      allFit &= fits(binary_.definition(use).type);
    if (current_->opcode == OpCopyMemory)
      allFit &= fits(Type::of(binary_, current_->operands[0]).pointee().id());
    expect(allFit, "it handles an array or a struct of 64 KiB or more as one value");
  }

  const Binary &binary_;
  const Instruction *current_ = nullptr;
  std::unordered_map<Id, Facts> facts_;
  std::set<std::string_view> kernelNames_;
  std::set<uint32_t> kernels_, builtIns_;
};

} // namespace

void checkDeclarations(const Binary &binary, std::span<const Instruction *const> live) {
  Checker checker(binary);
  for (const Instruction *instruction : live)
    checker.check(*instruction);
}

} // namespace krn::driver::spirv
