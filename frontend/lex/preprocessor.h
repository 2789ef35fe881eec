// The C99 preprocessor, with OpenCL C's predefined macros.
#pragma once

#include "frontend/input/options.h"
#include "frontend/input/source.h"
#include "frontend/lex/source_map.h"

#include <memory>

namespace krn::frontend {

/// Answers `__has_builtin(name)` and its kin, which ask about the later stages.
using FeatureTest = bool (*)(std::string_view query, std::string_view name);

class Preprocessor {
public:
  /// What it is given must outlive it; `dependencies` may be null.
  Preprocessor(const Source &source, const Options &options, SourceMap &sourceMap, FeatureTest hasFeature,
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

/// All that it gives, as text that compiles to the same program.
std::string printTokens(Preprocessor &preprocessor, const SourceMap &sourceMap);

} // namespace krn::frontend
