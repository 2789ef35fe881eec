// Runs the stages of the frontend in turn.
#include "frontend/frontend.h"

#include "frontend/lower/lower.h"
#include "frontend/syntax/parser.h"

namespace krn::frontend {
namespace {

bool hasFeature(std::string_view query, std::string_view name) {
  if (query == "__has_builtin")
    return name.starts_with("__builtin_") && (isKeyword(name) || !builtinsNamed(name, Types()).empty());
  if (query == "__has_attribute")
    return Checker::knowsAttribute(name);
  constexpr std::string_view features[] = {
      "attribute_ext_vector_type", "attribute_overloadable", "c_alignas", "c_alignof",
      "c_generic_selections",      "c_static_assert"};
  return llvm::is_contained(features, name);
}

/// Compiles the bodies of those builtins that the program calls and that are themselves written in OpenCL C. The
/// program's macros must not reach them.
void defineWrittenBuiltins(Checker &checker, SourceMap &sourceMap) {
  const Options plain;
  while (std::optional<Overload> builtin = sourceMap.hasErrors() ? std::nullopt : checker.nextUndefinedBuiltin()) {
    const Source body{"<" + std::string(builtin->builtin->name) + ">", "{" + std::string(builtin->builtin->body) + "}"};
    Preprocessor preprocessor(body, plain, sourceMap, hasFeature);
    Parser(preprocessor, sourceMap, checker).builtinDefinition(*builtin);
  }
}

} // namespace

std::unique_ptr<ir::Module> compile(const Source &source, const Options &options, Diagnostics &diagnostics,
                                    std::vector<Dependency> *dependencies) {
  SourceMap sourceMap(options, diagnostics);
  if (options.exactDivideAndSqrt && !options.device.has("cl_khr_fp64"))
    sourceMap.error({}, "-cl-fp32-correctly-rounded-divide-sqrt needs cl_khr_fp64, which this device lacks");
  Checker checker(sourceMap, options);
  {
    Preprocessor preprocessor(source, options, sourceMap, hasFeature, dependencies);
    Parser(preprocessor, sourceMap, checker).program();
  }
  defineWrittenBuiltins(checker, sourceMap);
  const Program &program = checker.finish();
  return sourceMap.hasErrors() ? nullptr : lower(program, sourceMap, options);
}

std::string preprocess(const Source &source, const Options &options, Diagnostics &diagnostics,
                       std::vector<Dependency> *dependencies) {
  SourceMap sourceMap(options, diagnostics);
  Preprocessor preprocessor(source, options, sourceMap, hasFeature, dependencies);
  return printTokens(preprocessor, sourceMap);
}

} // namespace krn::frontend
