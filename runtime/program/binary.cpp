// Writing containers at run time. load.cpp reads them.

#include "codegen/spirv_tools.h"
#include "compiler/container.h"
#include "compiler/object_file.h"
#include "compiler/source_lines.h"
#include "ir/text.h"
#include "runtime/device/access.h"
#include "runtime/program/load.h"
#include "runtime/program/program.h"
#include "support/exit.h"

#include <krn/binary.h>

namespace krn {
namespace {

using compiler::Container;

Binary pack(Container container, Binary::Kind kind) {
  container.name = "program";
  container.form = Container::Form(kind);
  return {kind, compiler::writeContainer(container)};
}

Binary compileUnit(llvm::ArrayRef<frontend::Source> sources, const CompileOptions &options, Binary::Kind kind) {
  const Compiling compiling;
  Diagnostics diagnostics;
  std::vector<frontend::Dependency> dependencies;
  auto unit = compiler::compileToUnit(sources, runtime::partsFor(options).options, diagnostics, &dependencies);
  diagnostics = compiler::withSourceLines(diagnostics, sources, dependencies);
  runtime::throwIfErrors(diagnostics);
  Binary binary = pack({.ir = ir::print(*unit, /*locations=*/true)}, kind);
  binary.warnings = diagnostics.render();
  return binary;
}

} // namespace

void checkOptions(const CompileOptions &options) { runtime::partsFor(options); }

Binary Binary::object(std::string_view source, const CompileOptions &options) {
  if (compiler::isSpirv(source))
    return pack({.spirv = codegen::bytesOf(runtime::loadSpirv(source, options.name).spirv()).str()}, Kind::Object);
  return compileUnit({{options.name, std::string(source)}}, options, Kind::Object);
}

Binary Binary::library(const std::vector<Unit> &units) {
  if (std::optional<Container> only = runtime::loneSpirv(units))
    return pack(std::move(*only), Kind::Library);
  return compileUnit(runtime::sourcesOf(units), {}, Kind::Library);
}

Binary Binary::of(const krn::Program &program) {
  const runtime::ProgramParts &parts = runtime::Access::state(program)->parts;
  if (!parts.ir)
    return pack({.spirv = codegen::bytesOf(parts.spirv).str()}, Kind::Program);
  const frontend::Options &language = parts.options.language;
  std::string flags = std::string(language.optimise ? "" : "-O0 ") +
                      (language.flushDenormals ? "-cl-denorms-are-zero " : "") + (language.debugInfo ? "-g" : "");
  return pack({.ir = ir::print(*parts.ir, /*locations=*/true), .flags = flags}, Kind::Program);
}

Binary Binary::read(std::string_view bytes) {
  Diagnostics diagnostics;
  llvm::StringRef rest = bytes;
  std::optional<Container> container = compiler::takeContainer(rest, "<binary>", diagnostics);
  // Programs round the size of a stored binary up, or end it like a string.
  if (container && !rest.ltrim('\0').empty())
    diagnostics.error("the kernel container is followed by " + std::to_string(rest.size()) + " other bytes");
  runtime::throwIfErrors(diagnostics);
  return {Kind(container->actualForm()), std::string(bytes.substr(0, bytes.size() - rest.size()))};
}

} // namespace krn
