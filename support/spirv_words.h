// Reading, walking and rewriting the words of a SPIR-V module.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
#include <spirv/unified1/spirv.hpp>

#include <vector>

namespace krn {

using Words = std::vector<uint32_t>;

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

/// The whole words among the bytes, swapped if the first is the magic number in the other byte order.
Words wordsInHostOrder(llvm::StringRef bytes);

/// The module's instructions must fit in it.
std::vector<SpirvInstruction> instructionsOf(const Words &words);
void append(Words &words, spv::Op op, llvm::ArrayRef<uint32_t> operands);
inline void append(Words &words, const SpirvInstruction &instruction) {
  append(words, instruction.op, instruction.operands);
}
inline Words headerOf(const Words &words) { return {words.begin(), words.begin() + HeaderWords}; }

/// From version 1.4, an entry point must list every global variable that it uses, which translator 15 does not always
/// do. This lists them all, which is allowed.
Words withWholeInterfaces(const Words &words);

} // namespace krn
