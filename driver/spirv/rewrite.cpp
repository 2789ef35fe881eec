// Writes the module that the translator reads. It has none of the original names, since the translator gives some a
// meaning of their own, and only the decorations that bear on code, each where it makes sense.
//
// The lower half spells out valid instructions on which translator 15 crashes or, for a private variable's initial
// value, makes one variable for all work-items. test/unit/driver/api/spirv_test.cpp runs each.
#include "driver/spirv/subset.h"
#include "driver/spirv/types.h"
#include "driver/spirv/variables.h"

#include <algorithm>

namespace krn::driver::spirv {
namespace {

using namespace spv;

void append(Words &out, Op opcode, std::initializer_list<uint32_t> first, std::span<const uint32_t> rest = {}) {
  out.push_back((1 + first.size() + rest.size()) << WordCountShift | opcode);
  out.insert(out.end(), first);
  out.insert(out.end(), rest.begin(), rest.end());
}

/// The validator does not look at what follows the end of a string.
Words padded(std::string_view text) {
  Words words(text.size() / sizeof(uint32_t) + 1);
  text.copy(reinterpret_cast<char *>(words.data()), text.size());
  return words;
}

class Rewriter {
public:
  explicit Rewriter(const Binary &binary) : binary_(binary), bound_(binary.words()[BoundWord]) {}

  Words run(std::span<const Instruction *const> live, const SourceLines &lines) {
    Words names;
    for (const auto &[id, name] : lines.names())
      append(names, OpName, {id}, padded(name));
    for (const Instruction *instruction : live) {
      if (instruction->result && samplerIn(binary_, instruction->result))
        continue;
      nameExport(names, *instruction);
      decorate(*instruction);
      add(*instruction);
    }
    Words module{MagicNumber, binary_.words()[VersionWord], 0, bound_, 0};
    append(module, OpCapability, {CapabilityAddresses});
    append(module, OpCapability, {CapabilityKernel});
    for (const Words *section : {&preamble_, &names, &decorations_, &globals_, &functions_})
      module.insert(module.end(), section->begin(), section->end());
    return module;
  }

private:
  Type typeOf(Id value) const { return Type::of(binary_, value); }

  void nameExport(Words &names, const Instruction &variable) const {
    if (variable.opcode != OpVariable || variable.operands[0] != StorageClassCrossWorkgroup)
      return;
    if (const Decoration *linkage = binary_.find(variable.result, DecorationLinkageAttributes))
      append(names, OpName, {variable.result},
             padded(ExportPrefix + std::string(reinterpret_cast<const char *>(linkage->values.data()))));
  }

  bool suitsParameter(uint32_t attribute, Type type) const {
    if (attribute == FunctionParameterAttributeByVal)
      return type.is(OpTypePointer) && type.storage() == StorageClassFunction && type.pointee().isData();
    return type.is(OpTypePointer) && attribute == FunctionParameterAttributeNoAlias;
  }

  bool applies(const Decoration &decoration, const Instruction &target) const {
    const Op opcode = target.opcode;
    switch (decoration.kind) {
    case DecorationCPacked: return opcode == OpTypeStruct;
    case DecorationBuiltIn: return opcode == OpVariable;
    case DecorationConstant: return opcode == OpVariable && target.operands[0] == StorageClassUniformConstant;
    case DecorationAlignment:
      return opcode == OpVariable || (opcode == OpFunctionParameter && typeOf(target.result).is(OpTypePointer));
    case DecorationFuncParamAttr:
      return opcode == OpFunctionParameter && suitsParameter(decoration.values[0], typeOf(target.result));
    case DecorationSaturatedConversion: return target.isAnyOf({OpConvertFToU, OpConvertFToS, OpUConvert, OpSConvert});
    case DecorationFPRoundingMode:
      return target.isAnyOf({OpConvertFToU, OpConvertFToS, OpConvertSToF, OpConvertUToF, OpFConvert});
    case DecorationFPFastMathMode: return target.isAnyOf({OpFAdd, OpFSub, OpFMul, OpFDiv, OpFRem, OpFNegate});
    case DecorationNoSignedWrap:
    case DecorationNoUnsignedWrap: return target.isAnyOf({OpIAdd, OpISub, OpIMul, OpShiftLeftLogical, OpSNegate});
    default: return false;
    }
  }

  void decorate(const Instruction &target) {
    for (const Decoration &decoration : binary_.decorations(target.result)) {
      const bool isFirst = &decoration == binary_.find(target.result, decoration.kind);
      if (applies(decoration, target) && (isFirst || decoration.kind == DecorationFuncParamAttr))
        append(decorations_, OpDecorate, {target.result, decoration.kind}, decoration.values);
    }
  }

  void add(const Instruction &instruction) {
    const auto operands = instruction.operands;
    switch (instruction.opcode) {
    case OpExtension:
    case OpExecutionMode:
    case OpExecutionModeId: return;
    case OpExtInstImport: return append(preamble_, OpExtInstImport, {instruction.result}, padded(instruction.text(0)));
    case OpMemoryModel: return copy(preamble_, instruction);
    case OpEntryPoint: return append(preamble_, OpEntryPoint, {operands[0], operands[1]}, padded(instruction.text(2)));
    case OpTypeOpaque: return append(globals_, OpTypeOpaque, {instruction.result, 'o'});
    case OpUndef: return copy(globals_, instruction);
    case OpConstantNull: return addNull(instruction);
    case OpFunction:
      return append(functions_, OpFunction,
                    {instruction.type, instruction.result, FunctionControlMaskNone, operands[1]});
    case OpVariable: return addVariable(instruction);
    default: break;
    }
    if (!instruction.function)
      return copy(globals_, instruction);
    functions_.insert(functions_.end(), initialisations_.begin(), initialisations_.end());
    initialisations_.clear();
    addCode(instruction);
  }

  void addCode(const Instruction &instruction) {
    if (instruction.result && builtInAccess(binary_, instruction.result))
      return;
    switch (instruction.opcode) {
    case OpLoad: return addLoad(instruction);
    case OpBitcast: return addBitcast(instruction);
    case OpPtrEqual: return addPointerComparison(instruction, OpIEqual);
    case OpPtrNotEqual: return addPointerComparison(instruction, OpINotEqual);
    case OpCopyMemorySized: return addSizedCopy(instruction);
    case OpCopyMemory: return addCopyMemory(instruction);
    case OpCopyObject: return addCopyObject(instruction);
    case OpCompositeConstruct: return addConstruct(instruction);
    case OpVectorShuffle: return addShuffle(instruction);
    case OpShiftLeftLogical:
    case OpShiftRightLogical:
    case OpShiftRightArithmetic: return addShift(instruction);
    default: return copy(functions_, instruction);
    }
  }

  static void copy(Words &out, const Instruction &instruction) {
    out.insert(out.end(), instruction.words.begin(), instruction.words.end());
  }

  /// Adds an instruction to the current function, and returns its result: a new id, unless one is given.
  Id emit(Op opcode, Id type, std::initializer_list<uint32_t> operands, Id result = 0) {
    result = result ? result : bound_++;
    append(functions_, opcode, {type, result}, operands);
    return result;
  }

  Id undefined(Id type) {
    append(globals_, OpUndef, {type, bound_});
    return bound_++;
  }

  void addNull(const Instruction &null) {
    const Type type(binary_, null.type);
    const Words zero((type.scalarBits() + 31) / 32);
    if (type.is(OpTypeInt) || type.is(OpTypeFloat))
      append(globals_, OpConstant, {null.type, null.result}, zero);
    else
      append(globals_, type.is(OpTypeBool) ? OpConstantFalse : OpConstantNull, {null.type, null.result});
  }

  void addVariable(const Instruction &variable) {
    if (!variable.function)
      return copy(globals_, variable);
    emit(OpVariable, variable.type, {StorageClassFunction}, variable.result);
    if (variable.operands.size() > 1)
      append(initialisations_, OpStore, {variable.result, variable.operands[1]});
  }

  void addLoad(const Instruction &load) {
    if (const Instruction *sampler = samplerIn(binary_, load.operands[0]))
      return append(globals_, OpConstantSampler, {load.type, load.result}, sampler->operands);
    const std::optional<BuiltInAccess> access = builtInAccess(binary_, load.operands[0]);
    if (!access)
      return copy(functions_, load);
    const Id type = typeOf(access->variable).pointee().id();
    const Id whole = emit(OpLoad, type, {access->variable}, access->lane ? 0 : load.result);
    if (access->lane)
      emit(OpVectorExtractDynamic, load.type, {whole, access->lane}, load.result);
  }

  void addBitcast(const Instruction &cast) {
    const bool fromPointer = typeOf(cast.operands[0]).is(OpTypePointer),
               toPointer = typeOf(cast.result).is(OpTypePointer);
    const Op conversion = fromPointer ? OpConvertPtrToU : OpConvertUToPtr;
    emit(fromPointer == toPointer ? OpBitcast : conversion, cast.type, {cast.operands[0]}, cast.result);
  }

  void addPointerComparison(const Instruction &comparison, Op opcode) {
    const Id address = bound_++;
    append(globals_, OpTypeInt, {address, 64, 0});
    const Id left = emit(OpConvertPtrToU, address, {comparison.operands[0]});
    const Id right = emit(OpConvertPtrToU, address, {comparison.operands[1]});
    emit(opcode, comparison.type, {left, right}, comparison.result);
  }

  /// The translator takes the target's alignment for the source's too, even where the source has its own.
  void addSizedCopy(const Instruction &sized) {
    const auto access = sized.operands.subspan(3);
    if (access.empty() || access.size() == (access[0] & MemoryAccessAlignedMask ? 2U : 1U))
      return copy(functions_, sized);
    append(functions_, OpCopyMemorySized,
           {sized.operands[0], sized.operands[1], sized.operands[2], access[0] & MemoryAccessVolatileMask});
  }

  void addCopyMemory(const Instruction &copy) {
    const uint32_t isVolatile = copy.operands.size() > 2 ? copy.operands[2] & MemoryAccessVolatileMask : 0;
    const uint32_t access = isVolatile | MemoryAccessAlignedMask;
    const Id value = emit(OpLoad, typeOf(copy.operands[1]).pointee().id(), {copy.operands[1], access, 1});
    append(functions_, OpStore, {copy.operands[0], value, access, 1});
  }

  /// The translator would copy through a new stack slot, which in a loop makes the stack grow.
  void addCopyObject(const Instruction &copy) {
    const Id boolean = bound_++, always = bound_++;
    append(globals_, OpTypeBool, {boolean});
    append(globals_, OpConstantTrue, {boolean, always});
    emit(OpSelect, copy.type, {always, copy.operands[0], copy.operands[0]}, copy.result);
  }

  void insertAll(const Instruction &composite, const Words &parts) {
    if (parts.empty())
      return append(globals_, OpUndef, {composite.type, composite.result});
    Id whole = undefined(composite.type);
    for (uint32_t i = 0; i < parts.size(); ++i)
      whole =
          emit(OpCompositeInsert, composite.type, {parts[i], whole, i}, i + 1 < parts.size() ? 0 : composite.result);
  }

  void extractLanes(Id vector, Words &lanes) {
    const Type type = typeOf(vector);
    for (uint32_t lane = 0; lane < type.lanes(); ++lane)
      lanes.push_back(emit(OpCompositeExtract, type.scalar().id(), {vector, lane}));
  }

  void addConstruct(const Instruction &construct) {
    Words parts;
    for (Id part : construct.operands) {
      if (typeOf(construct.result).is(OpTypeVector) && typeOf(part).is(OpTypeVector))
        extractLanes(part, parts);
      else
        parts.push_back(part);
    }
    insertAll(construct, parts);
  }

  void addShuffle(const Instruction &shuffle) {
    if (typeOf(shuffle.operands[0]) == typeOf(shuffle.operands[1]))
      return copy(functions_, shuffle);
    Words lanes, parts;
    extractLanes(shuffle.operands[0], lanes);
    extractLanes(shuffle.operands[1], lanes);
    for (uint32_t lane : shuffle.operands.subspan(2))
      parts.push_back(lanes[lane < lanes.size() ? lane : 0]);
    insertAll(shuffle, parts);
  }

  void addShift(const Instruction &shift) {
    Id amount = shift.operands[1];
    if (typeOf(amount).id() != shift.type)
      amount = emit(OpUConvert, shift.type, {amount});
    emit(shift.opcode, shift.type, {shift.operands[0], amount}, shift.result);
  }

  const Binary &binary_;
  Id bound_;
  Words preamble_, decorations_, globals_, functions_;
  Words initialisations_; ///< Stores that wait for the end of the function's variables.
};

} // namespace

std::optional<BuiltInAccess> builtInAccess(const Binary &binary, Id pointer) {
  BuiltInAccess access;
  const Instruction *step = &binary.definition(pointer);
  if (step->isAnyOf({OpAccessChain, OpInBoundsAccessChain}) && step->operands.size() == 2) {
    access.lane = step->operands[1];
    step = &binary.definition(step->operands[0]);
  }
  if (step->opcode == OpPtrCastToGeneric)
    step = &binary.definition(step->operands[0]);
  access.variable = step->result;
  const bool isBuiltIn = step->opcode == OpVariable && binary.find(step->result, DecorationBuiltIn);
  return isBuiltIn ? std::optional(access) : std::nullopt;
}

const Instruction *samplerIn(const Binary &binary, Id id) {
  const Instruction &variable = binary.definition(id);
  if (variable.opcode != OpVariable || variable.operands[0] != StorageClassUniformConstant ||
      variable.operands.size() < 2)
    return nullptr;
  const Instruction &value = binary.definition(variable.operands[1]);
  return value.opcode == OpConstantSampler ? &value : nullptr;
}

std::vector<uint32_t> rewrite(const Binary &binary, std::span<const Instruction *const> live,
                              const SourceLines &lines) {
  return Rewriter(binary).run(live, lines);
}

} // namespace krn::driver::spirv
