// How the tools show diagnostics.
#pragma once

#include "support/diagnostics.h"
#include "support/variables.h"

#include <cstdio>
#include <optional>
#include <unistd.h>

namespace krn::tool {

/// Writes the messages to standard error, in colour on a terminal unless told otherwise, and gives the exit status.
inline int printDiagnostics(const Diagnostics &diagnostics, std::optional<bool> colour = std::nullopt) {
  bool suitsColour = isatty(STDERR_FILENO) && variables::text("NO_COLOR").empty() && variables::text("TERM") != "dumb";
  std::string text = diagnostics.render(colour.value_or(suitsColour));
  std::fwrite(text.data(), 1, text.size(), stderr);
  return diagnostics.hasErrors() ? 1 : 0;
}

} // namespace krn::tool
