// Runs the stages of the frontend in turn.
#include "frontend/frontend.h"

#include "frontend/lower/lower.h"
#include "frontend/syntax/parser.h"

namespace krn::frontend {

std::unique_ptr<ir::Module> compile(const Source &source, const Options &options, Diagnostics &diagnostics,
                                    std::vector<Dependency> *dependencies) {
  SourceMap sourceMap(options, diagnostics);
  Checker checker(sourceMap, options);
  {
    Preprocessor preprocessor(source, options, sourceMap, dependencies);
    Parser(preprocessor, sourceMap, checker).program();
  }
  const Program &program = checker.finish();
  return sourceMap.hasErrors() ? nullptr : lower(program, sourceMap, options);
}

} // namespace krn::frontend
