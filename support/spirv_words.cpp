#include "codegen/binary.h"

namespace krn::codegen {

llvm::StringRef SpirvInstruction::string(size_t index) const {
  llvm::ArrayRef<uint32_t> rest = operands.drop_front(index);
  llvm::StringRef bytes(reinterpret_cast<const char *>(rest.data()), rest.size() * sizeof(uint32_t));
  return bytes.take_front(bytes.find('\0'));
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

} // namespace krn::codegen
