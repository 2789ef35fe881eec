#include "driver/spirv/source_lines.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace krn::driver::spirv {

using namespace spv;

SourceLines::SourceLines(const Binary &binary, std::span<const Instruction *const> live) {
  const Instruction *line = nullptr;
  Id unplacedEntry = 0; // A function's first block stands for it, and takes the first line that follows.
  bool isNewFunction = false;
  auto place = [&](Id id) {
    const std::string file(binary.definition(line->operands[0]).text(0));
    lines_.emplace_back(id, file + ":" + std::to_string(line->operands[1]) + ": ");
  };
  for (const Instruction &instruction : binary.instructions()) {
    if (instruction.isAnyOf({OpLine, OpNoLine, OpFunctionEnd}))
      line = instruction.opcode == OpLine && instruction.operands[1] != 0 ? &instruction : nullptr;
    if (!instruction.function || !std::ranges::binary_search(live, &instruction))
      continue;
    isNewFunction |= instruction.opcode == OpFunction;
    if (instruction.opcode == OpLabel && std::exchange(isNewFunction, false))
      unplacedEntry = instruction.result;
    if (line && unplacedEntry && !isNewFunction)
      place(std::exchange(unplacedEntry, 0));
    const bool isVolatileLoad = instruction.opcode == OpLoad && instruction.operands.size() > 1 &&
                                (instruction.operands[1] & MemoryAccessVolatileMask);
    const bool isAtomic = instruction.opcode >= OpAtomicLoad && instruction.opcode <= OpAtomicXor;
    if (line && instruction.result && (instruction.opcode == OpVariable || isVolatileLoad || isAtomic))
      place(instruction.result);
  }
}

std::vector<std::pair<Id, std::string>> SourceLines::names() const {
  std::vector<std::pair<Id, std::string>> names;
  names.reserve(lines_.size());
  for (const auto &[id, text] : lines_)
    names.emplace_back(id, "line" + std::to_string(names.size()));
  return names;
}

void SourceLines::attach(llvm::Module &translated) const {
  llvm::LLVMContext &context = translated.getContext();
  auto mark = [&](auto &target, llvm::StringRef name) {
    if (size_t index = 0; name.consume_front("line") && !name.getAsInteger(10, index) && index < lines_.size())
      target.setMetadata(LineMetadata, llvm::MDNode::get(context, llvm::MDString::get(context, lines_[index].second)));
  };
  for (llvm::Function &function : translated) {
    if (lines_.empty() || function.isDeclaration())
      continue;
    mark(function, function.getEntryBlock().getName());
    for (llvm::Instruction &instruction : llvm::instructions(function))
      mark(instruction, instruction.getName());
  }
}

std::string sourceLineOf(const llvm::Value &value) {
  const auto *function = llvm::dyn_cast<llvm::Function>(&value);
  const llvm::MDNode *line =
      function ? function->getMetadata(LineMetadata) : llvm::cast<llvm::Instruction>(value).getMetadata(LineMetadata);
  return line ? llvm::cast<llvm::MDString>(line->getOperand(0))->getString().str() : "";
}

} // namespace krn::driver::spirv
