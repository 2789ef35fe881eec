// Making programs, and finding their kernels.

#include "runtime/program/program.h"

#include "codegen/reflection.h"
#include "codegen/spirv_tools.h"
#include "compiler/object_file.h"
#include "ir/clone.h"
#include "passes/analysis/call_graph.h"
#include "runtime/device/access.h"
#include "runtime/device/device.h"
#include "runtime/program/kernel.h"
#include "runtime/program/program_cache.h"
#include "support/files.h"
#include "support/variables.h"

#include <krn/error.h>

#include <llvm/ADT/StringExtras.h>

namespace krn::runtime {

static Specialise resolve(Specialise wish) {
  if (wish != Specialise::Default)
    return wish;
  if (variables::flag("KRN_SPECIALISE") == false)
    return Specialise::Off;
  return variables::word("KRN_SPECIALISE") == "always" ? Specialise::EveryLaunch : Specialise::Auto;
}

void throwIfErrors(const Diagnostics &diagnostics) {
  if (!diagnostics.hasErrors())
    return;
  using Kind = CompileError::Message::Kind;
  std::vector<CompileError::Message> messages;
  for (const Diagnostic &each : diagnostics.all()) {
    Kind kind = each.severity == Severity::Error     ? Kind::Error
                : each.severity == Severity::Warning ? Kind::Warning
                                                     : Kind::Note;
    messages.push_back({kind, each.file, each.line, each.column, each.message});
  }
  throw CompileError(llvm::StringRef(diagnostics.render()).rtrim('\n').str(), std::move(messages));
}

ProgramParts partsFor(const CompileOptions &options) {
  checkVariables();
  ProgramParts parts;
  frontend::Options &language = parts.options.language;
  for (const std::string &define : options.defines)
    language.macros.push_back({define});
  language.includeFolders = options.includeFolders;
  language.headers = options.headers;
  if (options.device) {
    const DeviceState &device = *Access::state(*options.device);
    parts.missingExtensions = device.missingExtensions;
    for (std::string_view extension : device.missingExtensions)
      language.device.remove(extension);
    language.device.subGroupSizes = device.subGroupSizes;
  }
  Diagnostics diagnostics;
  for (const std::string &word : frontend::parseOptions(splitOptions(options.flags), language, diagnostics))
    diagnostics.error("unknown build option '" + word + "'");
  throwIfErrors(diagnostics);
  parts.options.pipeline.check = options.check;
  parts.specialise = resolve(options.specialise);
  return parts;
}

Program makeProgram(ProgramParts parts) {
  return Access::make<Program>(std::make_shared<ProgramState>(std::move(parts)));
}

bool hasGlobalVariables(const ir::Module &module) {
  return llvm::any_of(module.globals(), [](const auto &global) { return global->type().space() == ir::Space::Global; });
}

ProgramState::ProgramState(ProgramParts given) : parts(std::move(given)) {
  if (parts.ir) {
    hasVariables = hasGlobalVariables(*parts.ir);
    for (const ir::Function *kernel : passes::kernelsOf(*parts.ir))
      kernels.push_back(std::make_unique<KernelState>(*this, *kernel));
  } else {
    parts.specialise = Specialise::Off;
    hasVariables = llvm::any_of(instructionsOf(parts.spirv), [](const SpirvInstruction &instruction) {
      return instruction.op == spv::OpVariable && instruction[2] == spv::StorageClassCrossWorkgroup;
    });
    for (const codegen::KernelDescription &description : codegen::describe(parts.spirv).kernels)
      kernels.push_back(std::make_unique<KernelState>(*this, description));
  }
}

ProgramState::~ProgramState() = default;

Words ProgramState::emit(ir::Module &module, const compiler::Options &options) const {
  const Compiling compiling;
  Diagnostics diagnostics;
  auto words = compiler::compileToSpirv(module, parts.timings->watching(options), diagnostics);
  throwIfErrors(diagnostics);
  return std::move(*words);
}

std::shared_ptr<ProgramState> ProgramState::recompiledFor(const Device &device) const {
  if (!parts.recompile)
    return nullptr;
  std::unique_lock lock(mutex_);
  Recompilation &recompilation = recompilations_[Access::state(device)->missingExtensions];
  lock.unlock();
  std::call_once(recompilation.isDone, [&] {
    try {
      recompilation.program = Access::state(parts.recompile(device));
    } catch (const CompileError &) {
      recompilation.failure = std::current_exception();
    }
  });
  if (recompilation.failure)
    std::rethrow_exception(recompilation.failure);
  return recompilation.program;
}

SharedModule ProgramState::moduleWithVariables(const std::shared_ptr<DeviceState> &device,
                                               llvm::function_ref<SharedModule()> make) const {
  std::lock_guard lock(modulesMutex_);
  for (const auto &[owner, module] : modules_)
    if (owner == device)
      return module;
  return modules_.emplace_back(device, make()).second;
}

Program loadSpirv(llvm::StringRef bytes, llvm::StringRef name) {
  const Compiling compiling;
  Diagnostics diagnostics;
  auto words = codegen::wordsOf(bytes, name, diagnostics);
  if (words)
    codegen::validate(*words, name, diagnostics);
  throwIfErrors(diagnostics);
  return makeProgram({.spirv = std::move(*words)});
}

} // namespace krn::runtime

namespace krn {

using namespace runtime;

Program Program::compile(std::string_view source, const CompileOptions &options) {
  return Program(findOrCompile({options.name, std::string(source)}, options));
}

Program Program::compileFile(const std::string &path, const CompileOptions &options) {
  Diagnostics diagnostics;
  std::optional<std::string> bytes = readFile(path, diagnostics);
  throwIfErrors(diagnostics);
  if (!path.ends_with(".spv") && !compiler::isSpirv(*bytes))
    return Program(findOrCompile({inputName(path), std::move(*bytes)}, options));
  if (options.check)
    throw Error("run-time checks need source text, but '" + path + "' is SPIR-V");
  return loadSpirv(*bytes, inputName(path));
}

Program Program::fromSpirv(std::span<const uint32_t> words) {
  return loadSpirv({reinterpret_cast<const char *>(words.data()), words.size_bytes()}, "<SPIR-V>");
}

Kernel Program::kernel(std::string_view name) const {
  for (const auto &kernel : state_->kernels)
    if (kernel->info.name == name)
      return Access::make<Kernel>(std::shared_ptr<KernelState>(state_, kernel.get()));
  std::vector<std::string> names;
  for (const auto &kernel : state_->kernels)
    names.push_back(kernel->info.name);
  throw Error("there is no kernel '" + std::string(name) + "'; the program has " +
              (names.empty() ? "none" : llvm::join(names, ", ")));
}

std::vector<Kernel> Program::kernels() const {
  std::vector<Kernel> kernels;
  kernels.reserve(state_->kernels.size());
  for (const auto &kernel : state_->kernels)
    kernels.push_back(Access::make<Kernel>(std::shared_ptr<KernelState>(state_, kernel.get())));
  return kernels;
}

const std::string &Program::warnings() const { return state_->parts.warnings; }

std::vector<uint32_t> Program::spirv() const {
  const ProgramParts &parts = state_->parts;
  if (!parts.spirv.empty())
    return parts.spirv;
  return state_->emit(*ir::cloneModule(*parts.ir), parts.options);
}

} // namespace krn
