// Each stage runs only if those before it reported no error.
#include "runtime/compiler.h"

#include "ir/builder.h"
#include "ir/text.h"
#include "ir/verifier.h"
#include "runtime/aot/completeness.h"
#include "runtime/aot/container.h"
#include "runtime/aot/link.h"
#include "runtime/aot/object_file.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cstdlib>

namespace krn::runtime {
namespace {

using Units = std::vector<std::unique_ptr<ir::Module>>;

codegen::Options targetOptions(const CompilerOptions &options) {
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

/// A device may be a few units in the last place off in float, but not in double; and double has so many more bits
/// that rounding twice does no harm.
void divideAndSqrtInDouble(ir::Module &module) {
  for (const auto &function : module.functions())
    for (ir::Block &block : *function)
      for (ir::Instruction &instruction : llvm::make_early_inc_range(block)) {
        ir::Type type = instruction.type();
        if (type.scalar() != ir::F32 || (!instruction.is(ir::Op::FDiv) && !instruction.is(ir::Op::Sqrt)))
          continue;
        ir::Builder builder(&instruction);
        llvm::SmallVector<ir::Value *> wide;
        for (ir::Value *operand : instruction.operands())
          wide.push_back(builder.create(ir::Op::FPExt, ir::F64.withLanes(type.lanes()), {operand}));
        instruction.replaceAndErase(builder.create(ir::Op::FPTrunc, type, {builder.apply(instruction.op(), wide)}));
      }
}

void addUnits(const frontend::Source &source, const frontend::Options &options, Diagnostics &diagnostics,
              std::vector<frontend::Dependency> *dependencies, Units &units) {
  if (aot::mayHoldContainers(source.text)) {
    for (const aot::Container &container : aot::readContainers(source.text, source.name, diagnostics))
      units.push_back(ir::parse(container.ir, source.name, diagnostics));
  } else if (aot::isSpirv(source.text)) {
    diagnostics.report({.file = source.name, .message = "this is SPIR-V, which cannot be compiled or linked further"});
  } else if (isIrText(source.text)) {
    units.push_back(ir::parse(source.text, source.name, diagnostics));
  } else {
    units.push_back(frontend::compile(source, options, diagnostics, dependencies));
    if (units.back() && options.exactDivideAndSqrt)
      divideAndSqrtInDouble(*units.back());
  }
}

bool finalise(ir::Module &module, const CompilerOptions &options, Diagnostics &diagnostics) {
  unsigned errors = diagnostics.errorCount();
  passes::finalise(module, pipelineOptions(options), diagnostics);
  return diagnostics.errorCount() == errors;
}

} // namespace

passes::PipelineOptions pipelineOptions(const CompilerOptions &options) {
  passes::PipelineOptions pipeline = options.pipeline;
  pipeline.optimise = options.language.optimise;
  if (const char *verify = std::getenv("KRN_VERIFY"); verify && *verify)
    pipeline.verifyEach = llvm::StringRef(verify) != "0";
  return pipeline;
}

std::unique_ptr<ir::Module> compileToUnit(llvm::ArrayRef<frontend::Source> sources, const CompilerOptions &options,
                                          Diagnostics &diagnostics, std::vector<frontend::Dependency> *dependencies) {
  unsigned errors = diagnostics.errorCount();
  frontend::Options language = options.language;
  language.isWholeProgram &= sources.size() == 1;
  Units units;
  for (const frontend::Source &source : sources)
    addUnits(source, language, diagnostics, dependencies, units);
  if (diagnostics.errorCount() != errors)
    return nullptr;
  std::unique_ptr<ir::Module> unit = units.size() == 1 ? std::move(units[0]) : aot::link(units, diagnostics);
  if (unit && pipelineOptions(options).verifyEach)
    ir::verifyOrThrow(*unit, units.size() == 1 ? "the frontend" : "the frontend or the linker");
  return unit;
}

bool finishProgram(ir::Module &unit, const CompilerOptions &options, Diagnostics &diagnostics) {
  unsigned errors = diagnostics.errorCount();
  if (aot::checkComplete(unit, diagnostics))
    passes::optimise(unit, pipelineOptions(options), diagnostics);
  return diagnostics.errorCount() == errors;
}

std::unique_ptr<ir::Module> compileToIr(llvm::ArrayRef<frontend::Source> sources, const CompilerOptions &options,
                                        Diagnostics &diagnostics, std::vector<frontend::Dependency> *dependencies) {
  CompilerOptions whole = options;
  whole.language.isWholeProgram = true;
  std::unique_ptr<ir::Module> module = compileToUnit(sources, whole, diagnostics, dependencies);
  return module && finishProgram(*module, options, diagnostics) ? std::move(module) : nullptr;
}

std::optional<codegen::Words> compileToSpirv(ir::Module &module, const CompilerOptions &options,
                                             Diagnostics &diagnostics) {
  if (!finalise(module, options, diagnostics))
    return std::nullopt;
  return codegen::emitSpirv(module, targetOptions(options), diagnostics);
}

std::optional<std::string> compileToLlvm(ir::Module &module, const CompilerOptions &options, Diagnostics &diagnostics) {
  if (!finalise(module, options, diagnostics))
    return std::nullopt;
  return codegen::emitLlvmText(module, targetOptions(options), diagnostics);
}

} // namespace krn::runtime
