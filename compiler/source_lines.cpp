// The IR may know a file only by the end of its path, so a message is completed only when one file fits.
#include "compiler/source_lines.h"

#include "frontend/lex/encoding.h"

#include <map>

namespace krn::compiler {
namespace {

using Files = std::map<std::string_view, const std::string *>;

void complete(Diagnostic &diagnostic, const Files &files) {
  Files fitting;
  for (auto [path, bytes] : files)
    if (path == diagnostic.file || path.ends_with('/' + diagnostic.file))
      fitting.emplace(path, bytes);
  if (fitting.size() != 1)
    return;
  diagnostic.file = fitting.begin()->first;
  std::optional<frontend::Text> text = frontend::decodeText(*fitting.begin()->second);
  if (text && text->characters.find("#line") == std::string::npos)
    diagnostic.sourceLine = text->line(text->findLineStarts(), diagnostic.line);
}

} // namespace

Diagnostics withSourceLines(const Diagnostics &diagnostics, llvm::ArrayRef<frontend::Source> sources,
                            llvm::ArrayRef<frontend::Dependency> dependencies) {
  Files files;
  for (const frontend::Source &source : sources)
    files.emplace(source.name, &source.text);
  for (const frontend::Dependency &dependency : dependencies)
    if (dependency.contents)
      files.emplace(dependency.path, &*dependency.contents);

  Diagnostics completed;
  for (Diagnostic diagnostic : diagnostics.all()) {
    if (diagnostic.line && diagnostic.sourceLine.empty())
      complete(diagnostic, files);
    completed.report(std::move(diagnostic));
  }
  return completed;
}

} // namespace krn::compiler
