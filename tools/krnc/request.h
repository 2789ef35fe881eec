// What krnc's command line asks for.
#pragma once

#include "compiler/compiler.h"

namespace krn::krnc {

enum class Form : uint8_t { Spirv, SpirvText, Ir, Llvm, Object, Ptx, Assembly, Preprocessed };

struct Request {
  std::vector<std::string> inputs;
  std::string output;
  Form form = Form::Spirv;
  bool isUnit = false; ///< -c
  compiler::Options options;
  bool isVersionExact = false; ///< --spirv-version was given, so the module may not be of a later one.

  std::string name; ///< Of the object's symbols and the header's namespace.
  std::string header;
  std::vector<std::string> nativeTargets;

  std::string depfile, depfileTarget;
  bool timePasses = false;
  std::optional<bool> colour;
};

/// Fills in the defaults too. False when there is no more to do: after an error, --help or --version.
bool parseCommandLine(const std::vector<std::string> &words, Request &request, Diagnostics &diagnostics);

} // namespace krn::krnc
