#include "codegen/codegen.h"

#include "codegen/emitter.h"
#include "codegen/limits.h"
#include "codegen/spirv_tools.h"
#include "codegen/translator.h"

#include <chrono>

namespace krn::codegen {
namespace {

/// Keeps OpLine and drops the rest of the debug information, which the translator does not always make valid.
Words withLinesOnly(const Words &words) {
  Words result = headerOf(words);
  uint32_t debugSet = 0;
  for (const SpirvInstruction &instruction : instructionsOf(words))
    if (instruction.op == spv::OpExtInstImport && instruction.string(1) == "OpenCL.DebugInfo.100")
      debugSet = instruction[0];
    else if (instruction.op != spv::OpModuleProcessed &&
             (instruction.op != spv::OpExtInst || instruction[2] != debugSet))
      append(result, instruction);
  return result;
}

/// A required sub-group size came with SPIR-V 1.1, and the non-uniform operations with 1.3.
Options withVersionFor(const ir::Module &module, Options options) {
  for (const auto &function : module.functions()) {
    if (function->requiredSubGroupSize)
      options.minorVersion = std::max(options.minorVersion, 1U);
    for (ir::Block &block : *function)
      if (llvm::any_of(block, [](const ir::Instruction &instruction) { return instruction.has(ir::NonUniform); }))
        options.minorVersion = std::max(options.minorVersion, 3U);
  }
  return options;
}

class Stopwatch {
public:
  explicit Stopwatch(const Options &options) : options_(options) {}

  void lap(llvm::StringRef stage) {
    Clock::time_point end = Clock::now();
    if (options_.afterStage)
      options_.afterStage(stage, std::chrono::duration<double, std::milli>(end - start_).count());
    start_ = Clock::now();
  }

private:
  using Clock = std::chrono::steady_clock;
  const Options &options_;
  Clock::time_point start_ = Clock::now();
};

} // namespace

std::optional<Words> emitSpirv(const ir::Module &module, const Options &asked, Diagnostics &diagnostics) {
  const Options options = withVersionFor(module, asked);
  invariant(options.minorVersion <= 4, "the SPIR-V version is from 1.0 to 1.4");
  Stopwatch stopwatch(options);
  if (!isWithinLimits(module, diagnostics))
    return std::nullopt;

  Words words;
  {
    llvm::LLVMContext context;
    configureContext(context);
    std::unique_ptr<llvm::Module> emitted = emitModule(module, options, context);
    stopwatch.lap("emit-llvm");
    bool allowContraction = llvm::all_of(module.functions(), [](const auto &function) { return function->fastMath; });
    // Translator 15 aborts on debug information below 1.1, for an instruction that withLinesOnly drops.
    words = translate(*emitted, std::clamp(options.minorVersion, unsigned(options.debugLines), 3U), allowContraction);
  }
  words[VersionWord] = 0x10000 | options.minorVersion << 8; // the translator takes the version only as a ceiling
  words = withWholeInterfaces(words);
  if (options.debugLines)
    words = withLinesOnly(words);
  stopwatch.lap("translate");

  if (options.validates && !validate(words, module.files.empty() ? "" : module.files.front(), diagnostics))
    return std::nullopt;
  stopwatch.lap("validate");
  return words;
}

std::optional<std::string> emitLlvmText(const ir::Module &module, const Options &options, Diagnostics &diagnostics) {
  if (!isWithinLimits(module, diagnostics))
    return std::nullopt;
  llvm::LLVMContext context;
  configureContext(context);
  std::string text;
  llvm::raw_string_ostream(text) << *emitModule(module, withVersionFor(module, options), context);
  return text;
}

} // namespace krn::codegen
