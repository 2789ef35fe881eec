// The stored form of a compiled program. docs/ahead-of-time.md gives its layout.
#pragma once

#include "support/diagnostics.h"

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace krn::compiler {

struct Container {
  static constexpr llvm::StringLiteral magic = "\x89KRN\r\n\x1A\n";
  static constexpr uint32_t version = 1;
  static constexpr size_t alignment = 8;

  enum class Form : uint8_t { Object, Library, Program };
  struct Native {
    std::string target; ///< As the user named it.
    std::string binary; ///< Of `spirv`, for zeModuleCreate.
  };
  std::string name;
  std::string ir;    ///< Text, with locations. Empty if the program came as SPIR-V.
  std::string spirv; ///< May be empty where there is IR.
  std::vector<Native> natives;
  std::optional<Form> form;
  std::string flags; ///< The build options that still matter once there is optimised IR.

  /// Where none is stated, only a program has SPIR-V.
  Form actualForm() const { return form.value_or(spirv.empty() ? Form::Object : Form::Program); }
};

std::string writeContainer(const Container &container);

/// Takes one container off the front of `bytes`. Nothing, after an error that blames `file`, if it cannot be read.
std::optional<Container> takeContainer(llvm::StringRef &bytes, llvm::StringRef file, Diagnostics &diagnostics);

} // namespace krn::compiler
