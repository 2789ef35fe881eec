// Runs the stages of the frontend in turn.
#include "frontend/frontend.h"

#include "frontend/lower/lower.h"
#include "frontend/syntax/parser.h"

namespace krn::frontend {

std::unique_ptr<ir::Module> compile(const Source &source, const Options &options, Diagnostics &diagnostics,
                                    std::vector<Dependency> *dependencies) {
  SourceMap sourceMap(options, diagnostics);
  if (options.exactDivideAndSqrt && !options.device.has("cl_khr_fp64"))
    sourceMap.error({}, "-cl-fp32-correctly-rounded-divide-sqrt needs cl_khr_fp64, which this device lacks");
  Checker checker(sourceMap, options);
  {
    Preprocessor preprocessor(source, options, sourceMap, dependencies);
    Parser(preprocessor, sourceMap, checker).program();
  }
  const Program &program = checker.finish();
  return sourceMap.hasErrors() ? nullptr : lower(program, sourceMap, options);
}

} // namespace krn::frontend
