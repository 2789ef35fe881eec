// The options of clBuildProgram, and the few that C compilers add.
#include "frontend/input/options.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <optional>

namespace krn::frontend {
namespace {

struct Switch {
  std::string_view name;
  bool Options::*field;
  bool value = true;
};
constexpr Switch switches[] = {
    {"-O0", &Options::optimise, false},
    {"-cl-opt-disable", &Options::optimise, false},
    {"-O", &Options::optimise},
    {"-O1", &Options::optimise},
    {"-O2", &Options::optimise},
    {"-O3", &Options::optimise},
    {"-g", &Options::debugInfo},
    {"-w", &Options::suppressWarnings},
    {"-Werror", &Options::warningsAreErrors},
    {"-cl-single-precision-constant", &Options::singlePrecisionConstants},
    {"-cl-denorms-are-zero", &Options::flushDenormals},
    {"-cl-fast-relaxed-math", &Options::fastMath},
    {"-cl-uniform-work-group-size", &Options::uniformGroups},
    {"-cl-fp32-correctly-rounded-divide-sqrt", &Options::exactDivideAndSqrt},
};

/// Each permits something that we do not do, or asks for what we always do.
constexpr std::string_view ignored[] = {
    "-cl-finite-math-only",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-strict-aliasing",
    "-cl-unsafe-math-optimizations",
    "-Wall",
    "-Wextra",
};

/// Applies a list such as `-all,+cl_khr_fp16`. As in clang, a name with no sign is added.
void changeExtensions(llvm::StringRef list, Device &device) {
  for (llvm::StringRef name : llvm::split(list, ',')) {
    bool adds = name.consume_front("+") || !name.consume_front("-");
    for (const Extension &extension : allExtensions())
      if (name == "all" || std::string_view(name) == extension.name)
        adds ? device.add(extension.name) : device.remove(extension.name);
  }
}

void chooseVersion(const std::string &word, Options &options, Diagnostics &diagnostics) {
  for (unsigned version : {100, 110, 120, 200, 300})
    if (llvm::StringRef(word).lower() ==
        "-cl-std=cl" + std::to_string(version / 100) + "." + std::to_string(version / 10 % 10))
      return void(options.languageVersion = version);
  diagnostics.error("unknown language version in '" + word + "'; use CL1.0, CL1.1, CL1.2, CL2.0 or CL3.0");
}

} // namespace

bool Options::offers(std::string_view extension) const {
  return device.has(extension) && languageVersion >= findExtension(extension)->since;
}

std::vector<std::string> parseOptions(std::span<const std::string> words, Options &options, Diagnostics &diagnostics) {
  std::vector<std::string> others;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string &word = words[at];
    // The value of an option that may be joined to its name or be the next word.
    auto valueOf = [&](std::string_view name) -> std::optional<std::string> {
      if (!word.starts_with(name))
        return std::nullopt;
      if (word != name)
        return word.substr(name.size());
      if (at + 1 == words.size())
        diagnostics.error("the option " + word + " needs a value");
      return at + 1 < words.size() ? words[++at] : "";
    };
    if (const Switch *found = std::ranges::find(switches, word, &Switch::name); found != std::end(switches))
      options.*found->field = found->value;
    else if (auto defined = valueOf("-D"))
      options.macros.push_back({*defined});
    else if (auto undefined = valueOf("-U"))
      options.macros.push_back({*undefined, true});
    else if (auto folder = valueOf("-I"))
      options.includeFolders.push_back(*folder);
    else if (auto file = valueOf("-include"))
      options.forcedIncludes.push_back(*file);
    else if (auto list = valueOf("-cl-ext="))
      changeExtensions(*list, options.device);
    else if (word.starts_with("-cl-std"))
      chooseVersion(word, options, diagnostics);
    else if (std::ranges::find(ignored, word) != std::end(ignored) || word.starts_with("-Wno-"))
      continue;
    else if (word.starts_with("-cl-"))
      diagnostics.error("unknown build option '" + word + "'");
    else
      others.push_back(word);
  }
  return others;
}

} // namespace krn::frontend
