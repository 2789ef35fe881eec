// Parses, specialises and validates a SPIR-V module with SPIRV-Tools.
#include "driver/spirv/binary.h"

#include "driver/error.h"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <cstring>

namespace krn::driver::spirv {
namespace {

constexpr spv_target_env Environment = SPV_ENV_UNIVERSAL_1_4;
constexpr uint32_t NewestVersion = 0x10400;
constexpr uint32_t MaxIdBound = 0x3FFFFF; // A universal limit of the specification.

std::vector<uint32_t> wordsOf(std::span<const std::byte> bytes) {
  if (bytes.size() % sizeof(uint32_t) != 0 || bytes.size() < HeaderWords * sizeof(uint32_t))
    refuse("the module is not SPIR-V, or is truncated: it has " + std::to_string(bytes.size()) + " bytes");
  Words words = wordsInHostOrder({reinterpret_cast<const char *>(bytes.data()), bytes.size()});
  if (words[0] != spv::MagicNumber)
    refuse("the module is not SPIR-V: it does not start with the magic number");

  const uint32_t version = words[VersionWord];
  if (version < 0x10000 || version > NewestVersion || version % 0x100 != 0)
    refuse("the module is SPIR-V " + std::to_string(version >> 16) + "." + std::to_string(version >> 8 & 0xFF) +
           ", but this driver takes 1.0 to 1.4");
  if (words[BoundWord] > MaxIdBound)
    refuse("invalid SPIR-V: the bound on ids is too large");
  return words;
}

bool isId(spv_operand_type_t type) {
  return type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_SCOPE_ID ||
         type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
}

/// Appends the instructions that the parser finds.
struct Splitter {
  std::vector<Instruction> &instructions;
  std::span<const uint32_t> rest;
  Id function = 0;

  static spv_result_t add(void *self, const spv_parsed_instruction_t *parsed) {
    auto &[instructions, rest, function] = *static_cast<Splitter *>(self);
    Instruction &instruction = instructions.emplace_back();
    instruction.opcode = static_cast<spv::Op>(parsed->opcode);
    instruction.type = parsed->type_id;
    instruction.result = parsed->result_id;
    instruction.words = rest.first(parsed->num_words);
    instruction.operands = instruction.words.subspan(1 + (parsed->type_id != 0) + (parsed->result_id != 0));
    for (const spv_parsed_operand_t &operand : std::span(parsed->operands, parsed->num_operands))
      if (isId(operand.type))
        instruction.uses.push_back(parsed->words[operand.offset]);
    if (instruction.opcode == spv::OpFunction)
      function = instruction.result;
    instruction.function = function;
    rest = rest.subspan(parsed->num_words);
    return SPV_SUCCESS;
  }
};

} // namespace

void refuse(const std::string &reason) { throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, reason); }

void refuse(const Instruction &instruction, const std::string &reason) {
  const std::string result = instruction.result ? "%" + std::to_string(instruction.result) + " = " : "";
  refuse(result + "Op" + spvOpcodeString(instruction.opcode) + ": " + reason);
}

void refuseNarrowPointers(const std::string &how) {
  refuse("the module has 32-bit addresses and depends on the size of a pointer: " + how + ". Compile it for spir64");
}

Binary::Binary(std::span<const std::byte> bytes, const Specialisation &specialisation) : words_(wordsOf(bytes)) {
  split();
  index();
  specialise(specialisation);
  validate();
}

void Binary::split() {
  const spvtools::Context context(Environment);
  Splitter splitter{instructions_, std::span(words_).subspan(HeaderWords)};
  spv_diagnostic diagnostic = nullptr;
  const spv_result_t result =
      spvBinaryParse(context.CContext(), &splitter, words_.data(), words_.size(), nullptr, Splitter::add, &diagnostic);
  const std::string message = diagnostic ? diagnostic->error : "";
  spvDiagnosticDestroy(diagnostic);
  if (result != SPV_SUCCESS)
    refuse("invalid SPIR-V: " + message);
}

void Binary::index() {
  definitions_.resize(words_[BoundWord]);
  for (const Instruction &instruction : instructions_) {
    if (instruction.result >= definitions_.size() || (instruction.result && definitions_[instruction.result]))
      refuse(instruction, "the id is out of bounds or defined twice");
    if (instruction.result)
      definitions_[instruction.result] = &instruction;

    const auto operands = instruction.operands;
    if (instruction.opcode == spv::OpMemoryModel) {
      has32BitAddresses_ = operands[0] == spv::AddressingModelPhysical32;
      if (operands[1] != spv::MemoryModelOpenCL ||
          (!has32BitAddresses_ && operands[0] != spv::AddressingModelPhysical64))
        refuse("the module is not for OpenCL: this driver needs the OpenCL memory model and physical addresses");
    } else if (instruction.opcode == spv::OpDecorate) {
      decorations_[operands[0]].push_back({static_cast<spv::Decoration>(operands[1]), operands.subspan(2)});
    } else if (instruction.opcode == spv::OpGroupDecorate) {
      const std::vector<Decoration> group = decorations_[operands[0]];
      for (Id target : operands.subspan(1)) {
        if (definitions_.size() > target && definitions_[target])
          refuse(instruction, "a group cannot be decorated by another");
        decorations_[target].insert(decorations_[target].end(), group.begin(), group.end());
      }
    }
  }
}

/// Overwrites the defaults, so that everything later sees the values that will run.
void Binary::specialise(const Specialisation &specialisation) {
  for (Instruction &constant : instructions_) {
    const bool isBoolean = constant.opcode == spv::OpSpecConstantTrue || constant.opcode == spv::OpSpecConstantFalse;
    if (!isBoolean && constant.opcode != spv::OpSpecConstant)
      continue;
    const Decoration *id = find(constant.result, spv::DecorationSpecId);
    const auto value = id ? specialisation.find(id->values[0]) : specialisation.end();
    if (value == specialisation.end())
      continue;
    uint32_t *words = &words_[constant.words.data() - words_.data()];
    if (isBoolean) {
      constant.opcode = *static_cast<const char *>(value->second) ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse;
      words[0] = (words[0] & ~spv::OpCodeMask) | constant.opcode;
    } else {
      std::fill_n(words + 3, constant.operands.size(), 0);
      std::memcpy(words + 3, value->second, definition(constant.type).operands[0] / 8);
    }
  }
}

/// Published modules have two faults of the translator's making, in parts that nothing here reads, and the validator
/// gets a copy without them. One is to leave variables out of the list that a kernel has from version 1.4. The other is
/// to declare a capability for odd integers, unused and without its extension.
std::vector<uint32_t> Binary::withoutHarmlessFaults() const {
  Words module = headerOf(words_);
  for (const SpirvInstruction &instruction : instructionsOf(words_))
    if (instruction.op != spv::OpCapability || instruction[0] != spv::CapabilityArbitraryPrecisionIntegersINTEL)
      append(module, instruction);
  return withWholeInterfaces(module);
}

void Binary::validate() const {
  const std::vector<uint32_t> words = withoutHarmlessFaults();
  std::string log;
  spvtools::SpirvTools tools(Environment);
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char *, const spv_position_t &, const char *message) { log = message; });
  spvtools::ValidatorOptions options;
  options.SetFriendlyNames(false);
  if (!tools.Validate(words.data(), words.size(), options))
    refuse("invalid SPIR-V: " + log);
}

const Instruction &Binary::definition(Id id) const {
  if (id >= definitions_.size() || !definitions_[id])
    refuse("invalid SPIR-V: %" + std::to_string(id) + " is not defined");
  return *definitions_[id];
}

const Instruction &Binary::typeOf(Id value) const {
  const Instruction &instruction = definition(value);
  if (!instruction.type || instruction.opcode == spv::OpFunction)
    refuse(instruction, "it is used as a value");
  return definition(instruction.type);
}

std::span<const Decoration> Binary::decorations(Id id) const {
  const auto found = decorations_.find(id);
  return found == decorations_.end() ? std::span<const Decoration>() : found->second;
}

const Decoration *Binary::find(Id id, spv::Decoration kind) const {
  for (const Decoration &decoration : decorations(id))
    if (decoration.kind == kind)
      return &decoration;
  return nullptr;
}

std::optional<uint64_t> Binary::integer(Id id) const {
  const Instruction &constant = definition(id);
  if (!constant.type || definition(constant.type).opcode != spv::OpTypeInt)
    return std::nullopt;
  if (constant.opcode == spv::OpConstantNull)
    return 0;
  if (constant.opcode != spv::OpConstant && constant.opcode != spv::OpSpecConstant)
    return std::nullopt;
  return constant.operands[0] | (constant.operands.size() > 1 ? uint64_t{constant.operands[1]} << 32 : 0);
}

} // namespace krn::driver::spirv
