// One finished container is used as it is. Anything else is linked and optimised first, and has no native code.
#include "runtime/aot/programs.h"

#include "codegen/spirv_tools.h"
#include "ir/text.h"
#include "runtime/aot/object_file.h"
#include "runtime/aot/source_lines.h"
#include "runtime/program.h"

#include <krn/aot.h>

namespace krn {
namespace {

constexpr uint32_t intelVendorId = 0x8086;

Program link(llvm::ArrayRef<frontend::Source> sources, const CompileOptions &options) {
  runtime::ProgramParts parts = runtime::partsFor(options);
  Diagnostics diagnostics;
  std::vector<frontend::Dependency> dependencies;
  parts.ir = runtime::compileToIr(sources, parts.options, diagnostics, &dependencies);
  diagnostics = aot::withSourceLines(diagnostics, sources, dependencies);
  runtime::throwIfErrors(diagnostics);
  parts.warnings = diagnostics.render();
  return runtime::makeProgram(std::move(parts));
}

} // namespace

Program aot::programFromUnit(std::unique_ptr<ir::Module> unit, const CompileOptions &options) {
  runtime::ProgramParts parts = runtime::partsFor(options);
  Diagnostics diagnostics;
  runtime::finishProgram(*unit, parts.options, diagnostics);
  runtime::throwIfErrors(diagnostics);
  parts.ir = std::move(unit);
  parts.warnings = diagnostics.render();
  return runtime::makeProgram(std::move(parts));
}

Program loadProgram(std::span<const std::byte> bytes, const CompileOptions &options) {
  llvm::StringRef contents(reinterpret_cast<const char *>(bytes.data()), bytes.size());
  std::string name = options.name == CompileOptions{}.name ? "<object>" : options.name;
  Diagnostics diagnostics;
  std::vector<aot::Container> containers = aot::readContainers(contents, name, diagnostics);
  runtime::throwIfErrors(diagnostics);
  aot::Container &container = containers[0];
  if (containers.size() > 1 || container.spirv.empty())
    return link({{name, contents.str()}}, options);

  runtime::ProgramParts parts = runtime::partsFor(options);
  parts.ir = ir::parse(container.ir, name, diagnostics);
  if (!options.check) { // The stored code has no checks in it.
    parts.spirv = codegen::wordsOf(container.spirv, name, diagnostics).value_or(codegen::Words());
    for (aot::Container::Native &native : container.natives)
      parts.natives.push_back({native.target.starts_with("intel:") ? intelVendorId : 0, std::move(native.binary)});
  }
  runtime::throwIfErrors(diagnostics);
  return runtime::makeProgram(std::move(parts));
}

Program linkProgram(const std::vector<Unit> &units, const CompileOptions &options) {
  std::vector<frontend::Source> sources;
  sources.reserve(units.size());
  for (const Unit &unit : units)
    sources.push_back({unit.name, std::string(unit.contents)});
  return link(sources, options);
}

} // namespace krn
