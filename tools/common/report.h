// How the tools show diagnostics.
#pragma once

#include "ir/diagnostics.h"

#include <llvm/ADT/StringRef.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <unistd.h>

namespace krn::tool {

/// Writes the messages to standard error, in colour on a terminal unless told otherwise, and gives the exit status.
inline int printDiagnostics(const Diagnostics &diagnostics, std::optional<bool> colour = std::nullopt) {
  auto variable = [](const char *name) { return llvm::StringRef(std::getenv(name)); };
  bool suitsColour = isatty(STDERR_FILENO) && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  std::string text = diagnostics.render(colour.value_or(suitsColour));
  std::fwrite(text.data(), 1, text.size(), stderr);
  return diagnostics.hasErrors() ? 1 : 0;
}

} // namespace krn::tool
