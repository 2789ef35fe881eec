#include "support/diagnostics.h"

#include <string_view>

namespace krn {
namespace {

struct SeverityStyle {
  const char *label, *colour;
};
constexpr SeverityStyle severityStyles[] = {{"note", "\033[1;36m"}, {"warning", "\033[1;35m"}, {"error", "\033[1;31m"}};

bool continuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

/// The source line, cut down to the part around the column if it is long, and what goes before the caret below it.
std::pair<std::string, std::string> excerpt(std::string_view line, size_t column) {
  constexpr size_t reach = 100;
  size_t caret = std::min(column - 1, line.size());
  size_t first = caret > 2 * reach ? caret - reach : 0, last = std::min(line.size(), caret + 2 * reach);
  while (first > 0 && continuesCharacter(line[first]))
    --first;
  while (last < line.size() && continuesCharacter(line[last]))
    ++last;

  std::string text = first > 0 ? "..." : "", indent(text.size(), ' ');
  for (size_t at = first; at < last; ++at) {
    bool isControl = static_cast<unsigned char>(line[at]) < ' ' && line[at] != '\t';
    text += isControl ? ' ' : line[at];
    if (at < caret && !continuesCharacter(line[at]))
      indent += line[at] == '\t' ? '\t' : ' ';
  }
  return {last < line.size() ? text + "..." : text, indent};
}

} // namespace

void Diagnostics::report(Diagnostic diagnostic) {
  errorCount_ += diagnostic.severity == Severity::Error;
  diagnostics_.push_back(std::move(diagnostic));
}

std::string Diagnostics::render(bool colour) const {
  auto paint = [&](const char *code, const std::string &text) { return colour ? code + text + "\033[0m" : text; };
  std::string out;
  for (const Diagnostic &diagnostic : diagnostics_) {
    std::string place = diagnostic.file;
    if (diagnostic.line)
      place += ':' + std::to_string(diagnostic.line);
    if (diagnostic.line && diagnostic.column)
      place += ':' + std::to_string(diagnostic.column);
    if (!place.empty())
      out += paint("\033[1m", place + ": ");
    const SeverityStyle &style = severityStyles[size_t(diagnostic.severity)];
    out += paint(style.colour, std::string(style.label) + ": ") + paint("\033[1m", diagnostic.message) + '\n';
    if (!diagnostic.sourceLine.empty() && diagnostic.column) {
      auto [text, indent] = excerpt(diagnostic.sourceLine, diagnostic.column);
      out.append(text).append("\n").append(indent).append(paint("\033[1;32m", "^")).append("\n");
    }
  }
  return out;
}

} // namespace krn
