// A SPIR-V module that SPIRV-Tools has found valid, split into instructions.
#pragma once

#include "driver/spirv/program.h"
#include "support/spirv_words.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>

namespace krn::driver::spirv {

using Id = uint32_t;

struct Instruction {
  spv::Op opcode = spv::OpNop;
  Id type = 0, result = 0;
  std::span<const uint32_t> words;    ///< All of it.
  std::span<const uint32_t> operands; ///< What follows the type and the result.
  std::vector<Id> uses;               ///< The operands that are ids.
  Id function = 0;                    ///< The function that it is part of, if any.

  bool isAnyOf(std::initializer_list<spv::Op> opcodes) const { return std::ranges::count(opcodes, opcode) != 0; }
  std::string_view text(size_t operand) const { return reinterpret_cast<const char *>(&operands[operand]); }
};

struct Decoration {
  spv::Decoration kind;
  std::span<const uint32_t> values;
};

class Binary {
public:
  Binary(std::span<const std::byte> bytes, const Specialisation &specialisation);
  Binary(const Binary &) = delete;
  Binary &operator=(const Binary &) = delete;

  const std::vector<uint32_t> &words() const { return words_; }
  const std::vector<Instruction> &instructions() const { return instructions_; }
  bool has32BitAddresses() const { return has32BitAddresses_; }

  /// These refuse the module if there is no such instruction.
  const Instruction &definition(Id id) const;
  const Instruction &typeOf(Id value) const;

  /// Also those that it has through a group.
  std::span<const Decoration> decorations(Id id) const;
  const Decoration *find(Id id, spv::Decoration kind) const;

  /// The bits of a scalar integer constant.
  std::optional<uint64_t> integer(Id id) const;

private:
  void split();
  void index();
  void specialise(const Specialisation &specialisation);
  std::vector<uint32_t> withoutHarmlessFaults() const;
  void validate() const;

  std::vector<uint32_t> words_;
  std::vector<Instruction> instructions_;
  std::vector<const Instruction *> definitions_;
  std::unordered_map<Id, std::vector<Decoration>> decorations_;
  bool has32BitAddresses_ = false;
};

/// Throws the Error that makes `reason` the build log.
[[noreturn]] void refuse(const std::string &reason);
[[noreturn]] void refuse(const Instruction &instruction, const std::string &reason);
/// For a module with 32-bit addresses that would notice 64-bit pointers.
[[noreturn]] void refuseNarrowPointers(const std::string &how);

} // namespace krn::driver::spirv
