// Walking and rewriting the words of a valid SPIR-V module.
#pragma once

#include "codegen/codegen.h"

#include <spirv/unified1/spirv.hpp>

namespace krn::codegen {

inline constexpr size_t HeaderWords = 5, VersionWord = 1, BoundWord = 3;

/// A view of one instruction. Index 0 is its first operand.
struct SpirvInstruction {
  spv::Op op;
  llvm::ArrayRef<uint32_t> operands;

  uint32_t operator[](size_t index) const { return operands[index]; }
  /// The string that starts at this operand.
  llvm::StringRef string(size_t index) const;
  /// The index of the operand after that string.
  size_t afterString(size_t index) const { return index + string(index).size() / 4 + 1; }
};

std::vector<SpirvInstruction> instructionsOf(const Words &words);
void append(Words &words, spv::Op op, llvm::ArrayRef<uint32_t> operands);
inline void append(Words &words, const SpirvInstruction &instruction) {
  append(words, instruction.op, instruction.operands);
}
inline Words headerOf(const Words &words) { return {words.begin(), words.begin() + HeaderWords}; }

} // namespace krn::codegen
