// Carries source lines past the translator, which reads them only from full debug information. They serve the back
// end's explanations, so only what can stand in its way gets one: a function, a private variable, an atomic or a
// volatile load.
#pragma once

#include "driver/spirv/binary.h"

namespace llvm {
class Module;
class Value;
} // namespace llvm

namespace krn::driver::spirv {

/// An instruction is named after its place in a list, and the name becomes metadata after translation.
class SourceLines {
public:
  SourceLines(const Binary &binary, std::span<const Instruction *const> live);

  /// The name that the translator should see for each result.
  std::vector<std::pair<Id, std::string>> names() const;
  void attach(llvm::Module &translated) const;

private:
  std::vector<std::pair<Id, std::string>> lines_;
};

inline constexpr const char *LineMetadata = "krn.line";

/// "file:line: " for a function or an instruction, or nothing if that is not known.
std::string sourceLineOf(const llvm::Value &value);

} // namespace krn::driver::spirv
