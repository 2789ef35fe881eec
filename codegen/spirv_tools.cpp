#include "codegen/spirv_tools.h"

#include <spirv-tools/libspirv.hpp>

namespace krn::codegen {
namespace {

spv_target_env environment(unsigned minorVersion) {
  constexpr spv_target_env environments[] = {SPV_ENV_UNIVERSAL_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_UNIVERSAL_1_2,
                                             SPV_ENV_UNIVERSAL_1_3, SPV_ENV_UNIVERSAL_1_4, SPV_ENV_UNIVERSAL_1_5,
                                             SPV_ENV_UNIVERSAL_1_6};
  return environments[std::min<size_t>(minorVersion, std::size(environments) - 1)];
}

unsigned minorVersionOf(const Words &words) { return words.size() > VersionWord ? words[VersionWord] >> 8 & 0xFF : 0; }

/// SPIRV-Tools, reporting its errors as diagnostics about one file. `text` is the file's, when it is assembly.
class Tools : public spvtools::SpirvTools {
public:
  Tools(unsigned minorVersion, llvm::StringRef name, Diagnostics &diagnostics, llvm::StringRef text = {})
      : SpirvTools(environment(minorVersion)) {
    SetMessageConsumer([name, text, &diagnostics](spv_message_level_t level, const char *,
                                                  const spv_position_t &position, const char *message) {
      if (level > SPV_MSG_ERROR)
        return;
      Diagnostic diagnostic{.file = name.str(), .message = "invalid SPIR-V: " + llvm::StringRef(message).rtrim().str()};
      if (!text.empty()) {
        diagnostic.line = position.line + 1;
        diagnostic.column = position.column + 1;
        llvm::StringRef rest = text;
        for (size_t line = 0; line < position.line; ++line)
          rest = rest.split('\n').second;
        diagnostic.sourceLine = rest.split('\n').first.rtrim().str();
      }
      diagnostics.report(std::move(diagnostic));
    });
  }
};

/// Some failures come with no message.
bool explained(bool succeeded, llvm::StringRef name, Diagnostics &diagnostics) {
  if (!succeeded && !diagnostics.hasErrors())
    diagnostics.report({.file = name.str(), .message = "invalid SPIR-V"});
  return succeeded;
}

} // namespace

std::optional<Words> wordsOf(llvm::StringRef bytes, llvm::StringRef name, Diagnostics &diagnostics) {
  Words words = wordsInHostOrder(bytes);
  bool isSpirv = !words.empty() && words[0] == spv::MagicNumber;
  if (isSpirv && words.size() >= HeaderWords && bytes.size() % sizeof(uint32_t) == 0)
    return words;
  diagnostics.report({.file = name.str(), .message = isSpirv ? "the SPIR-V is truncated" : "this is not SPIR-V"});
  return std::nullopt;
}

bool validate(const Words &words, llvm::StringRef name, Diagnostics &diagnostics) {
  spvtools::ValidatorOptions options;
  options.SetFriendlyNames(false); // a third of the time
  Tools tools(minorVersionOf(words), name, diagnostics);
  return explained(tools.Validate(words.data(), words.size(), options), name, diagnostics);
}

std::optional<std::string> disassemble(const Words &words, llvm::StringRef name, Diagnostics &diagnostics) {
  std::string text;
  Tools tools(minorVersionOf(words), name, diagnostics);
  bool succeeded =
      tools.Disassemble(words, &text, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT);
  return explained(succeeded, name, diagnostics) ? std::optional(std::move(text)) : std::nullopt;
}

std::optional<Words> assemble(llvm::StringRef text, llvm::StringRef name, Diagnostics &diagnostics) {
  text.consume_front("\xEF\xBB\xBF");
  unsigned minorVersion = 2;
  text.split("; Version: 1.").second.consumeInteger(10, minorVersion);
  Words words;
  bool succeeded = Tools(minorVersion, name, diagnostics, text).Assemble(text.str(), &words);
  return explained(succeeded, name, diagnostics) ? std::optional(std::move(words)) : std::nullopt;
}

} // namespace krn::codegen
