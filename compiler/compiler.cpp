// Each stage runs only if those before it reported no error.
#include "compiler/compiler.h"

#include "compiler/completeness.h"
#include "compiler/container.h"
#include "compiler/object_file.h"
#include "ir/link.h"
#include "ir/text.h"
#include "ir/verifier.h"
#include "passes/lowering/passes.h"
#include "support/variables.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace krn::compiler {
namespace {

using Units = std::vector<std::unique_ptr<ir::Module>>;

codegen::Options targetOptions(const Options &options) {
  codegen::Options target = options.target;
  target.debugLines |= options.language.debugInfo;
  return target;
}

/// No OpenCL C starts with `kir` and a number.
bool isIrText(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  for (text = text.ltrim(); text.consume_front(";");)
    text = text.split('\n').second.ltrim();
  return text.consume_front("kir ") && !text.empty() && llvm::isDigit(text.front());
}

void addUnits(const frontend::Source &source, const frontend::Options &options, Diagnostics &diagnostics,
              std::vector<frontend::Dependency> *dependencies, Units &units) {
  auto refuseSpirv = [&] {
    diagnostics.report({.file = source.name, .message = "this is SPIR-V, which cannot be compiled or linked further"});
  };
  if (mayHoldContainers(source.text)) {
    for (const Container &container : readContainers(source.text, source.name, diagnostics))
      container.ir.empty() ? refuseSpirv() : units.push_back(ir::parse(container.ir, source.name, diagnostics));
  } else if (isSpirv(source.text)) {
    refuseSpirv();
  } else if (isIrText(source.text)) {
    units.push_back(ir::parse(source.text, source.name, diagnostics));
  } else {
    units.push_back(frontend::compile(source, options, diagnostics, dependencies));
    if (units.back() && options.exactDivideAndSqrt)
      passes::divideAndSqrtInDouble(*units.back());
  }
}

bool finalise(ir::Module &module, const Options &options, Diagnostics &diagnostics) {
  unsigned errors = diagnostics.errorCount();
  passes::finalise(module, pipelineOptions(options), diagnostics);
  return diagnostics.errorCount() == errors;
}

} // namespace

passes::PipelineOptions pipelineOptions(const Options &options) {
  passes::PipelineOptions pipeline = options.pipeline;
  pipeline.optimise = options.language.optimise;
  pipeline.verifyEach = variables::flag("KRN_VERIFY").value_or(pipeline.verifyEach);
  return pipeline;
}

std::unique_ptr<ir::Module> compileToUnit(llvm::ArrayRef<frontend::Source> sources, const Options &options,
                                          Diagnostics &diagnostics, std::vector<frontend::Dependency> *dependencies) {
  unsigned errors = diagnostics.errorCount();
  frontend::Options language = options.language;
  language.isWholeProgram &= sources.size() == 1;
  Units units;
  for (const frontend::Source &source : sources)
    addUnits(source, language, diagnostics, dependencies, units);
  if (diagnostics.errorCount() != errors)
    return nullptr;
  std::unique_ptr<ir::Module> unit = units.size() == 1 ? std::move(units[0]) : ir::link(units, diagnostics);
  if (unit && pipelineOptions(options).verifyEach)
    ir::verifyOrThrow(*unit, units.size() == 1 ? "the frontend" : "the frontend or the linker");
  return unit;
}

bool finishProgram(ir::Module &unit, const Options &options, Diagnostics &diagnostics) {
  unsigned errors = diagnostics.errorCount();
  if (checkComplete(unit, diagnostics))
    passes::optimise(unit, pipelineOptions(options), diagnostics);
  return diagnostics.errorCount() == errors;
}

std::unique_ptr<ir::Module> compileToIr(llvm::ArrayRef<frontend::Source> sources, const Options &options,
                                        Diagnostics &diagnostics, std::vector<frontend::Dependency> *dependencies) {
  Options whole = options;
  whole.language.isWholeProgram = true;
  std::unique_ptr<ir::Module> module = compileToUnit(sources, whole, diagnostics, dependencies);
  return module && finishProgram(*module, options, diagnostics) ? std::move(module) : nullptr;
}

std::optional<Words> compileToSpirv(ir::Module &module, const Options &options, Diagnostics &diagnostics) {
  if (!finalise(module, options, diagnostics))
    return std::nullopt;
  return codegen::emitSpirv(module, targetOptions(options), diagnostics);
}

std::optional<std::string> compileToLlvm(ir::Module &module, const Options &options, Diagnostics &diagnostics) {
  if (!finalise(module, options, diagnostics))
    return std::nullopt;
  return codegen::emitLlvmText(module, targetOptions(options), diagnostics);
}

} // namespace krn::compiler
