// Writes the module that the translator reads. It has no names, since the translator gives some a meaning of their own,
// and only the decorations that bear on code, each where it makes sense.
//
// The lower half spells out valid instructions on which translator 15 crashes or, for a private variable's initial
// value, makes one variable for all work-items. test/driver/rewritten.spvasm has one of each.
#include "driver/spirv/subset.h"
#include "driver/spirv/types.h"

#include <algorithm>

namespace krn::driver::spirv {
namespace {

using namespace spv;
using Words = std::vector<uint32_t>;

void append(Words &out, Op opcode, std::initializer_list<uint32_t> first, std::span<const uint32_t> rest = {}) {
  out.push_back((1 + first.size() + rest.size()) << WordCountShift | opcode);
  out.insert(out.end(), first);
  out.insert(out.end(), rest.begin(), rest.end());
}

bool isAnyOf(Op opcode, std::initializer_list<Op> opcodes) {
  return std::find(opcodes.begin(), opcodes.end(), opcode) != opcodes.end();
}

class Rewriter {
public:
  explicit Rewriter(const Binary &binary) : binary_(binary), bound_(binary.words()[Binary::BoundWord]) {}

  Words run(std::span<const Instruction *const> live) {
    for (const Instruction *instruction : live) {
      decorate(*instruction);
      add(*instruction);
    }
    Words module{MagicNumber, binary_.words()[Binary::VersionWord], 0, bound_, 0};
    append(module, OpCapability, {CapabilityAddresses});
    append(module, OpCapability, {CapabilityKernel});
    for (const Words *section : {&preamble_, &decorations_, &globals_, &functions_})
      module.insert(module.end(), section->begin(), section->end());
    return module;
  }

private:
  Type typeOf(Id value) const { return Type::of(binary_, value); }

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
    case DecorationSaturatedConversion: return isAnyOf(opcode, {OpConvertFToU, OpConvertFToS, OpUConvert, OpSConvert});
    case DecorationFPRoundingMode:
      return isAnyOf(opcode, {OpConvertFToU, OpConvertFToS, OpConvertSToF, OpConvertUToF, OpFConvert});
    case DecorationFPFastMathMode: return isAnyOf(opcode, {OpFAdd, OpFSub, OpFMul, OpFDiv, OpFRem, OpFNegate});
    case DecorationNoSignedWrap:
    case DecorationNoUnsignedWrap: return isAnyOf(opcode, {OpIAdd, OpISub, OpIMul, OpShiftLeftLogical, OpSNegate});
    default: return false;
    }
  }

  void decorate(const Instruction &target) {
    for (const Decoration &decoration : binary_.decorations(target.result))
      if (applies(decoration, target))
        append(decorations_, OpDecorate, {target.result, decoration.kind}, decoration.values);
  }

  void add(const Instruction &instruction) {
    const auto operands = instruction.operands;
    switch (instruction.opcode) {
    case OpExtension:
    case OpExecutionMode:
    case OpExecutionModeId: return;
    case OpExtInstImport:
    case OpMemoryModel: return copy(preamble_, instruction);
    case OpEntryPoint: return append(preamble_, OpEntryPoint, {}, operands.first(3 + instruction.text(2).size() / 4));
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
    switch (instruction.opcode) {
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

  void addCopyMemory(const Instruction &copy) {
    const uint32_t isVolatile = copy.operands.size() > 2 ? copy.operands[2] & MemoryAccessVolatileMask : 0;
    const uint32_t access = isVolatile | MemoryAccessAlignedMask;
    const Id value = emit(OpLoad, typeOf(copy.operands[1]).pointee().id(), {copy.operands[1], access, 1});
    append(functions_, OpStore, {copy.operands[0], value, access, 1});
  }

  /// The translator would copy through a new stack slot, which in a loop makes the stack grow.
  void addCopyObject(const Instruction &copy) {
    if (!boolean_)
      append(globals_, OpTypeBool, {boolean_ = bound_++});
    append(globals_, OpConstantTrue, {boolean_, bound_});
    const Id always = bound_++;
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
  Id bound_, boolean_ = 0;
  Words preamble_, decorations_, globals_, functions_;
  Words initialisations_; ///< Stores that wait for the end of the function's variables.
};

} // namespace

std::vector<uint32_t> rewrite(const Binary &binary, std::span<const Instruction *const> live) {
  return Rewriter(binary).run(live);
}

} // namespace krn::driver::spirv
