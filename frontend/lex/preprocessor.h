// The C99 preprocessor, with OpenCL C's predefined macros.
#pragma once

#include "frontend/input/options.h"
#include "frontend/input/source.h"
#include "frontend/lex/source_map.h"

#include <memory>

namespace krn::frontend {

class Preprocessor {
public:
  /// All four must outlive it; `dependencies` may be null.
  Preprocessor(const Source &source, const Options &options, SourceMap &sourceMap,
               std::vector<Dependency> *dependencies = nullptr);
  ~Preprocessor();

  /// The next token after directives and macros. End repeats for ever.
  Token next();
  /// Whether there is such a macro at the point that has been read to.
  bool isDefined(std::string_view name);

private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

} // namespace krn::frontend
