#include "support/spirv_words.h"

#include "support/diagnostics.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SwapByteOrder.h>

#include <algorithm>

namespace krn {

llvm::StringRef SpirvInstruction::string(size_t index) const {
  llvm::ArrayRef<uint32_t> rest = operands.drop_front(index);
  llvm::StringRef bytes(reinterpret_cast<const char *>(rest.data()), rest.size() * sizeof(uint32_t));
  return bytes.take_front(bytes.find('\0'));
}

Words wordsInHostOrder(llvm::StringRef bytes) {
  Words words(bytes.size() / sizeof(uint32_t));
  std::copy_n(bytes.data(), words.size() * sizeof(uint32_t), reinterpret_cast<char *>(words.data()));
  if (!words.empty() && llvm::sys::getSwappedBytes(words[0]) == spv::MagicNumber)
    for (uint32_t &word : words)
      llvm::sys::swapByteOrder(word);
  return words;
}

std::vector<SpirvInstruction> instructionsOf(const Words &words) {
  std::vector<SpirvInstruction> instructions;
  for (size_t at = HeaderWords; at < words.size();) {
    size_t length = words[at] >> spv::WordCountShift;
    invariant(length > 0 && length <= words.size() - at, "a SPIR-V instruction fits in its module");
    instructions.push_back({spv::Op(words[at] & spv::OpCodeMask), {words.data() + at + 1, length - 1}});
    at += length;
  }
  return instructions;
}

void append(Words &words, spv::Op op, llvm::ArrayRef<uint32_t> operands) {
  words.push_back((operands.size() + 1) << spv::WordCountShift | op);
  words.insert(words.end(), operands.begin(), operands.end());
}

Words withWholeInterfaces(const Words &words) {
  if (words[VersionWord] < 0x10400)
    return words;
  std::vector<SpirvInstruction> instructions = instructionsOf(words);
  Words variables, result = headerOf(words);
  for (const SpirvInstruction &instruction : instructions)
    if (instruction.op == spv::OpVariable && instruction[2] != spv::StorageClassFunction)
      variables.push_back(instruction[1]);
  for (const SpirvInstruction &instruction : instructions) {
    Words operands = instruction.operands.vec();
    if (instruction.op == spv::OpEntryPoint && instruction.afterString(2) + variables.size() < UINT16_MAX) {
      operands.resize(instruction.afterString(2));
      llvm::append_range(operands, variables);
    }
    append(result, instruction.op, operands);
  }
  return result;
}

} // namespace krn
