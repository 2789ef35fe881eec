// The subset's rules for operations, in functions and in OpSpecConstantOp. SPIRV-Tools 2023.1 checks the operand types
// of most; this checks the rest.
#include "driver/spirv/subset.h"
#include "driver/spirv/types.h"

namespace krn::driver::spirv {
namespace {

using namespace spv;

/// The operations from `first` to `last`. A signature has a letter for the result and one for each operand:
///
///   b a Boolean   i an integer   w a 32-bit integer   p a pointer   e an event   m an image
///   l a set of lanes (four 32-bit integers)   c a coordinate (two)   n integers, scalar or vector
///   - a literal, or no result   ? the operands that follow may be missing
///
/// Capitals all stand for one type: I of integers, F of floats, N of either, S a scalar integer or Boolean, and
/// A a number or a Boolean. There is no
/// signature where the validator is enough.
struct Rule {
  Op first, last;
  std::string_view signature = {};
};

constexpr Rule FunctionRules[] = {
    {OpUndef, OpUndef},
    {OpExtInst, OpExtInst},
    {OpFunction, OpFunctionCall},
    {OpVariable, OpVariable},
    {OpLoad, OpPtrAccessChain},
    {OpGenericPtrMemSemantics, OpGenericPtrMemSemantics, "wp"},
    {OpInBoundsPtrAccessChain, OpInBoundsPtrAccessChain},
    {OpVectorExtractDynamic, OpCopyObject},
    {OpSampledImage, OpSampledImage},
    {OpImageSampleExplicitLod, OpImageSampleExplicitLod},
    {OpImageRead, OpImageWrite},
    {OpImageQueryFormat, OpImageQuerySize},
    {OpConvertFToU, OpFConvert},
    {OpConvertPtrToU, OpGenericCastToPtrExplicit},
    {OpBitcast, OpVectorTimesScalar},
    {OpDot, OpDot},
    {OpAny, OpNot},
    {OpBitFieldInsert, OpBitFieldInsert, "IIIii"},
    {OpBitFieldSExtract, OpBitFieldUExtract, "IIii"},
    {OpBitReverse, OpBitReverse, "II"},
    {OpBitCount, OpBitCount},
    {OpControlBarrier, OpAtomicXor},
    {OpPhi, OpPhi},
    {OpLabel, OpSwitch},
    {OpReturn, OpUnreachable},
    {OpGroupAsyncCopy, OpGroupAsyncCopy, "ewppiie"},
    {OpGroupWaitEvents, OpGroupWaitEvents, "-wip"},
    {OpGroupAll, OpGroupAny, "bwb"},
    {OpGroupBroadcast, OpGroupBroadcast, "NwNn"},
    {OpGroupIAdd, OpGroupIAdd, "Iw-I"},
    {OpGroupFAdd, OpGroupFMin, "Fw-F"},
    {OpGroupUMin, OpGroupSMin, "Iw-I"},
    {OpGroupFMax, OpGroupFMax, "Fw-F"},
    {OpGroupUMax, OpGroupSMax, "Iw-I"},
    {OpAtomicFlagTestAndSet, OpAtomicFlagClear},
    {OpGroupNonUniformElect, OpGroupNonUniformElect, "bw"},
    {OpGroupNonUniformAll, OpGroupNonUniformAny, "bwb"},
    {OpGroupNonUniformAllEqual, OpGroupNonUniformAllEqual, "bwA"},
    {OpGroupNonUniformBroadcast, OpGroupNonUniformBroadcast, "AwAi"},
    {OpGroupNonUniformBroadcastFirst, OpGroupNonUniformBroadcastFirst, "AwA"},
    {OpGroupNonUniformBallot, OpGroupNonUniformBallot, "lwb"},
    {OpGroupNonUniformInverseBallot, OpGroupNonUniformInverseBallot, "bwl"},
    {OpGroupNonUniformBallotBitExtract, OpGroupNonUniformBallotBitExtract, "bwlw"},
    {OpGroupNonUniformBallotBitCount, OpGroupNonUniformBallotBitCount, "ww-l"},
    {OpGroupNonUniformBallotFindLSB, OpGroupNonUniformBallotFindMSB, "wwl"},
    {OpGroupNonUniformShuffle, OpGroupNonUniformShuffleDown, "AwAi"},
    {OpGroupNonUniformIAdd, OpGroupNonUniformIAdd, "Iw-I?i"},
    {OpGroupNonUniformFAdd, OpGroupNonUniformFAdd, "Fw-F?i"},
    {OpGroupNonUniformIMul, OpGroupNonUniformIMul, "Iw-I?i"},
    {OpGroupNonUniformFMul, OpGroupNonUniformFMul, "Fw-F?i"},
    {OpGroupNonUniformSMin, OpGroupNonUniformUMin, "Iw-I?i"},
    {OpGroupNonUniformFMin, OpGroupNonUniformFMin, "Fw-F?i"},
    {OpGroupNonUniformSMax, OpGroupNonUniformUMax, "Iw-I?i"},
    {OpGroupNonUniformFMax, OpGroupNonUniformFMax, "Fw-F?i"},
    {OpGroupNonUniformBitwiseAnd, OpGroupNonUniformBitwiseXor, "Iw-I?i"},
    {OpGroupNonUniformLogicalAnd, OpGroupNonUniformLogicalXor, "bw-b?i"},
    {OpPtrEqual, OpPtrNotEqual, "bpp"},
    {OpSDot, OpSUDot, "iII?-"},
    {OpSDotAccSat, OpSUDotAccSat, "iIIi?-"},
    {OpSubgroupShuffleINTEL, OpSubgroupShuffleINTEL, "NNw"},
    {OpSubgroupShuffleDownINTEL, OpSubgroupShuffleUpINTEL, "NNNw"},
    {OpSubgroupShuffleXorINTEL, OpSubgroupShuffleXorINTEL, "NNw"},
    {OpSubgroupBlockReadINTEL, OpSubgroupBlockReadINTEL, "Np"},
    {OpSubgroupBlockWriteINTEL, OpSubgroupBlockWriteINTEL, "-pN"},
    {OpSubgroupImageBlockReadINTEL, OpSubgroupImageBlockReadINTEL, "Nmc"},
    {OpSubgroupImageBlockWriteINTEL, OpSubgroupImageBlockWriteINTEL, "-mcN"},
    {OpAtomicFMinEXT, OpAtomicFMaxEXT, "FpwwF"},
    {OpAssumeTrueKHR, OpAssumeTrueKHR, "-b"},
    {OpExpectKHR, OpExpectKHR, "SSS"},
    {OpAtomicFAddEXT, OpAtomicFAddEXT, "FpwwF"},
};

constexpr Rule ConstantRules[] = {
    {OpAccessChain, OpPtrAccessChain},
    {OpInBoundsPtrAccessChain, OpInBoundsPtrAccessChain},
    {OpUConvert, OpSConvert, "ii"},
    {OpConvertPtrToU, OpConvertPtrToU, "ip"},
    {OpConvertUToPtr, OpConvertUToPtr, "pi"},
    {OpPtrCastToGeneric, OpGenericCastToPtr, "pp"},
    {OpBitcast, OpBitcast, "pp"},
    {OpSNegate, OpSNegate, "II"},
    {OpIAdd, OpIAdd, "III"},
    {OpISub, OpISub, "III"},
    {OpIMul, OpIMul, "III"},
    {OpUDiv, OpSDiv, "III"},
    {OpUMod, OpSMod, "III"},
    {OpLogicalEqual, OpLogicalAnd, "bbb"},
    {OpLogicalNot, OpLogicalNot, "bb"},
    {OpSelect, OpSelect, "NbNN"},
    {OpIEqual, OpSLessThanEqual, "bSS"},
    {OpShiftRightLogical, OpBitwiseAnd, "III"},
    {OpNot, OpNot, "II"},
};

class Checker {
public:
  Checker(const Binary &binary, const Instruction &instruction)
      : binary_(binary), instruction_(instruction), isConstant_(instruction.opcode == OpSpecConstantOp),
        opcode_(isConstant_ ? static_cast<Op>(instruction.operands[0]) : instruction.opcode),
        operands_(instruction.operands.subspan(isConstant_ ? 1 : 0)) {}

  void run() {
    const std::span<const Rule> rules = isConstant_ ? std::span<const Rule>(ConstantRules) : FunctionRules;
    const auto rule =
        std::ranges::find_if(rules, [&](const Rule &row) { return row.first <= opcode_ && opcode_ <= row.last; });
    expect(rule != rules.end(), "it is not supported");
    for (size_t i = 0; i < instruction_.uses.size(); ++i)
      checkUse(i);
    if (!rule->signature.empty())
      checkSignature(rule->signature);
    checkSpecially();
  }

private:
  void expect(bool condition, const char *reason) const {
    if (!condition)
      refuse(instruction_, reason);
  }
  void expectTypes(bool condition) const { expect(condition, "the types of its operands do not suit it"); }
  Type operand(size_t index) const { return Type::of(binary_, operands_[index]); }
  Type result() const { return {binary_, instruction_.type}; }

  bool isLabel(size_t use) const {
    return opcode_ == OpBranch || (opcode_ == OpPhi && use % 2 == 1) ||
           ((opcode_ == OpBranchConditional || opcode_ == OpSwitch) && use != 0);
  }

  void checkUse(size_t index) const {
    if (opcode_ == OpFunction || (index == 0 && (opcode_ == OpFunctionCall || opcode_ == OpExtInst)))
      return;
    const Instruction &used = binary_.definition(instruction_.uses[index]);
    expect(!used.function || used.function == instruction_.function, "it uses a part of another function");
    if (isLabel(index))
      return expect(used.opcode == OpLabel, "it names something else where it needs a block");
    const Type type = Type::of(binary_, used.result);
    expect(type.isValue(), "an operand has no value");
    if (opcode_ == OpExtInst)
      expectTypes(type.isNumeric() || type.is(OpTypePointer));
    if (samplerIn(binary_, used.result))
      expect(opcode_ == OpLoad && result().is(OpTypeSampler), "a constant sampler can only be loaded");
    if (builtInAccess(binary_, used.result))
      expect(opcode_ == OpLoad || (index == 0 && instruction_.result && builtInAccess(binary_, instruction_.result)),
             "a built-in variable can only be loaded");
  }

  static bool matches(char letter, Type type) {
    switch (letter) {
    case 'b': return type.is(OpTypeBool);
    case 'i': return type.is(OpTypeInt);
    case 'w': return type.isInteger(32);
    case 'p': return type.is(OpTypePointer);
    case 'e': return type.is(OpTypeEvent);
    case 'm': return type.is(OpTypeImage);
    case 'l': return type.lanes() == 4 && type.scalar().isInteger(32);
    case 'c': return type.lanes() == 2 && type.scalar().isInteger(32);
    case 'A': return type.isNumeric() || type.is(OpTypeBool);
    case 'n':
    case 'I': return type.scalar().is(OpTypeInt);
    case 'F': return type.scalar().is(OpTypeFloat);
    case 'N': return type.isNumeric();
    default: return type.is(OpTypeInt) || type.is(OpTypeBool);
    }
  }

  void checkSignature(std::string_view pattern) const {
    std::string signature(pattern);
    if (const size_t optional = signature.find('?'); optional != std::string::npos)
      signature.erase(optional, 1 + operands_.size() > optional ? 1 : std::string::npos);
    expectTypes(signature.size() == 1 + operands_.size());
    std::optional<Type> common;
    for (size_t i = 0; i < signature.size(); ++i) {
      if (signature[i] == '-')
        continue;
      const Type type = i == 0 ? result() : operand(i - 1);
      expectTypes(matches(signature[i], type));
      if (signature[i] > 'Z')
        continue;
      expectTypes(!common || common == type);
      common = type;
    }
  }

  void checkSpecially() const {
    switch (opcode_) {
    case OpFunction: return checkParameters();
    case OpLoad: return checkAccess(operands_.subspan(1));
    case OpStore:
    case OpCopyMemory: checkAccess(operands_.subspan(2)); return checkWritable(0);
    case OpCopyMemorySized: checkAccess(operands_.subspan(3)); return checkWritable(0);
    case OpAccessChain:
    case OpInBoundsAccessChain: return checkChain(1);
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: return checkChain(2);
    case OpUConvert:
    case OpSConvert: return expectTypes(operand(0) != result());
    case OpBitcast: return checkBitcast();
    case OpPtrCastToGeneric: return checkGenericCast(result(), operand(0));
    case OpGenericPtrMemSemantics: return expectTypes(operand(0).storage() == StorageClassGeneric);
    case OpGenericCastToPtrExplicit:
    case OpGenericCastToPtr: return checkGenericCast(operand(0), result());
    case OpConvertPtrToU:
    case OpConvertUToPtr:
      if (isConstant_ && binary_.has32BitAddresses() && binary_.definition(operands_[0]).opcode != OpConstantNull)
        refuseNarrowPointers("it converts between a pointer and an integer");
      return expectTypes(operand(0).lanes() == 1 && result().lanes() == 1);
    case OpImageSampleExplicitLod:
    case OpImageRead: return checkImageOperands(2);
    case OpImageWrite: return checkImageOperands(3);
    case OpGroupAsyncCopy: checkWritable(1); return expectTypes(operand(1).pointee().isNumeric());
    case OpSubgroupBlockWriteINTEL: return checkWritable(0);
    default:
      if (isAtomic())
        checkAtomic();
      if (opcode_ >= OpGroupNonUniformElect && opcode_ <= OpGroupNonUniformLogicalXor)
        expect(binary_.integer(operands_[0]) == ScopeSubgroup, "it is supported only for sub-groups");
      if (opcode_ >= OpSDot && opcode_ <= OpSUDotAccSat)
        expectTypes((operand(0).lanes() > 1 || operand(0).isInteger(32)) &&
                    (opcode_ < OpSDotAccSat || operand(2) == result()));
    }
  }

  void checkParameters() const {
    size_t count = 0;
    for (const Instruction *next = &instruction_; !next->isAnyOf({OpLabel, OpFunctionEnd}); ++next)
      count += next->opcode == OpFunctionParameter;
    expect(1 + count == binary_.definition(operands_[1]).operands.size(), "it has fewer parameters than its type");
  }

  void checkAccess(std::span<const uint32_t> words) const {
    const uint32_t known = MemoryAccessVolatileMask | MemoryAccessAlignedMask | MemoryAccessNontemporalMask;
    for (size_t i = 0; i < words.size(); ++i) {
      expect((words[i] & ~known) == 0, "the kind of memory access is not supported");
      if (words[i] & MemoryAccessAlignedMask)
        expect(isAlignment(words[++i]), "its alignment is not a power of two up to 65536");
    }
  }

  void checkWritable(size_t pointer) const {
    const StorageClass storage = operand(pointer).storage();
    expect(storage != StorageClassUniformConstant && storage != StorageClassInput, "it writes to constant memory");
  }

  void checkChain(size_t firstIndex) const {
    expectTypes(operands_.size() >= firstIndex && operand(0).is(OpTypePointer) && result().is(OpTypePointer));
    Type type = operand(0).pointee();
    expectTypes(type.isValue());
    for (size_t i = 1; i < operands_.size(); ++i) {
      expectTypes(operand(i).is(OpTypeInt));
      if (i < firstIndex)
        continue;
      const uint64_t member = type.is(OpTypeStruct) ? binary_.integer(operands_[i]).value_or(UINT64_MAX) : 0;
      expectTypes(member < type.parts() && (!type.is(OpTypeStruct) || operand(i).isInteger(32)));
      type = type.part(member);
    }
    expectTypes(type == result().pointee() && operand(0).storage() == result().storage());
  }

  void checkBitcast() const {
    const Type from = operand(0), to = result();
    if (!from.is(OpTypePointer) || !to.is(OpTypePointer))
      return expectTypes(from.is(OpTypePointer) ? to.is(OpTypeInt) : !to.is(OpTypePointer) || from.is(OpTypeInt));
    expectTypes(from.storage() == to.storage());
    // clang casts every private variable to bytes to mark its lifetime, so only a cast from bytes counts.
    if (binary_.has32BitAddresses() && to.pointee().is(OpTypePointer) && !from.pointee().is(OpTypePointer))
      refuseNarrowPointers("it keeps pointers in memory");
  }

  void checkGenericCast(Type generic, Type named) const {
    expectTypes(generic.storage() == StorageClassGeneric && named.storage() != StorageClassGeneric &&
                generic.pointee() == named.pointee());
  }

  void checkImageOperands(size_t index) const {
    const uint32_t known = ImageOperandsLodMask | ImageOperandsSignExtendMask | ImageOperandsZeroExtendMask;
    expect(operands_.size() <= index || (operands_[index] & ~known) == 0, "the image operands are not supported");
  }

  bool isAtomic() const {
    return (opcode_ >= OpAtomicLoad && opcode_ <= OpAtomicXor) ||
           instruction_.isAnyOf(
               {OpAtomicFlagTestAndSet, OpAtomicFlagClear, OpAtomicFAddEXT, OpAtomicFMinEXT, OpAtomicFMaxEXT});
  }

  void checkAtomic() const {
    const Type type = operand(0).pointee();
    expect(type.lanes() == 1 && type.scalarBits() >= 32, "atomics are supported on scalars of 32 and 64 bits");
    checkWritable(0);
  }

  const Binary &binary_;
  const Instruction &instruction_;
  bool isConstant_;
  Op opcode_;
  std::span<const uint32_t> operands_;
};

} // namespace

void checkOperations(const Binary &binary, std::span<const Instruction *const> live) {
  for (const Instruction *instruction : live)
    if (instruction->function || instruction->opcode == OpSpecConstantOp)
      Checker(binary, *instruction).run();
}

} // namespace krn::driver::spirv
