// Validating, assembling and disassembling SPIR-V from any producer. `name` is the file that errors blame.
#pragma once

#include "codegen/codegen.h"

namespace krn::codegen {

/// The words of a SPIR-V file, in the host's byte order; nothing, after an error, if it is not one.
std::optional<Words> wordsOf(llvm::StringRef bytes, llvm::StringRef name, Diagnostics &diagnostics);
inline llvm::StringRef bytesOf(const Words &words) {
  return {reinterpret_cast<const char *>(words.data()), words.size() * sizeof(uint32_t)};
}

/// By the rules of the version that the module declares.
bool validate(const Words &words, llvm::StringRef name, Diagnostics &diagnostics);
/// With readable names.
std::optional<std::string> disassemble(const Words &words, llvm::StringRef name, Diagnostics &diagnostics);
/// Takes the version from the `; Version:` comment that disassembly starts with, or else 1.2.
std::optional<Words> assemble(llvm::StringRef text, llvm::StringRef name, Diagnostics &diagnostics);

} // namespace krn::codegen
