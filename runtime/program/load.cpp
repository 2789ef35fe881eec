// One finished container is used as it is. Anything else is linked and optimised first, and has no native code.
#include "runtime/program/load.h"

#include "codegen/spirv_tools.h"
#include "compiler/completeness.h"
#include "compiler/object_file.h"
#include "compiler/source_lines.h"
#include "ir/text.h"
#include "runtime/program/program.h"
#include "support/exit.h"

namespace krn {
namespace {

constexpr uint32_t intelVendorId = 0x8086;

Program link(llvm::ArrayRef<frontend::Source> sources, const CompileOptions &options) {
  const Compiling compiling;
  runtime::ProgramParts parts = runtime::partsFor(options);
  Diagnostics diagnostics;
  std::vector<frontend::Dependency> dependencies;
  parts.ir = compiler::compileToIr(sources, parts.options, diagnostics, &dependencies);
  diagnostics = compiler::withSourceLines(diagnostics, sources, dependencies);
  runtime::throwIfErrors(diagnostics);
  parts.warnings = diagnostics.render();
  parts.recompile = [sources = sources.vec(), options = runtime::withDevice(options, {})](const Device &device) {
    return link(sources, runtime::withDevice(options, device));
  };
  return runtime::makeProgram(std::move(parts));
}

} // namespace

Program runtime::programFromUnit(std::unique_ptr<ir::Module> unit, const CompileOptions &options) {
  const Compiling compiling;
  runtime::ProgramParts parts = runtime::partsFor(options);
  Diagnostics diagnostics;
  compiler::finishProgram(*unit, parts.options, diagnostics);
  runtime::throwIfErrors(diagnostics);
  parts.ir = std::move(unit);
  parts.warnings = diagnostics.render();
  return runtime::makeProgram(std::move(parts));
}

std::vector<frontend::Source> runtime::sourcesOf(const std::vector<Unit> &units) {
  std::vector<frontend::Source> sources;
  sources.reserve(units.size());
  for (const Unit &unit : units)
    sources.push_back({unit.name, std::string(unit.contents)});
  return sources;
}

std::optional<compiler::Container> runtime::loneSpirv(const std::vector<Unit> &units) {
  if (units.size() != 1)
    return std::nullopt;
  Diagnostics ignored;
  llvm::StringRef bytes = units[0].contents;
  std::optional<compiler::Container> container = compiler::takeContainer(bytes, units[0].name, ignored);
  return container && container->ir.empty() && bytes.empty() ? container : std::nullopt;
}

Program loadProgram(std::span<const std::byte> bytes, const CompileOptions &options) {
  const Compiling compiling;
  llvm::StringRef contents(reinterpret_cast<const char *>(bytes.data()), bytes.size());
  std::string name = options.name == CompileOptions{}.name ? "<object>" : options.name;
  Diagnostics diagnostics;
  std::vector<compiler::Container> containers = compiler::readContainers(contents, name, diagnostics);
  runtime::throwIfErrors(diagnostics);
  compiler::Container &container = containers[0];
  if (containers.size() == 1 && container.ir.empty())
    return runtime::loadSpirv(container.spirv, name);
  if (containers.size() > 1 || container.actualForm() != compiler::Container::Form::Program)
    return link({{name, contents.str()}}, options);

  CompileOptions stored = options;
  stored.flags = container.flags + ' ' + options.flags;
  runtime::ProgramParts parts = runtime::partsFor(stored);
  parts.ir = ir::parse(container.ir, name, diagnostics);
  if (parts.ir)
    compiler::checkComplete(*parts.ir, diagnostics);
  if (!options.check && !container.spirv.empty()) { // The stored code has no checks in it.
    parts.spirv = codegen::wordsOf(container.spirv, name, diagnostics).value_or(Words());
    for (compiler::Container::Native &native : container.natives)
      parts.natives.push_back({native.target.starts_with("intel:") ? intelVendorId : 0, std::move(native.binary)});
  }
  runtime::throwIfErrors(diagnostics);
  return runtime::makeProgram(std::move(parts));
}

Program linkProgram(const std::vector<Unit> &units, const CompileOptions &options) {
  if (std::optional<compiler::Container> only = runtime::loneSpirv(units))
    return runtime::loadSpirv(only->spirv, units[0].name);
  return link(runtime::sourcesOf(units), options);
}

} // namespace krn
