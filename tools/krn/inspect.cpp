// krn inspect

#include "codegen/reflection.h"
#include "codegen/spirv_tools.h"
#include "commands.h"
#include "compiler/object_file.h"
#include "ir/text.h"
#include "support/files.h"
#include "tools/common/report.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <iostream>

namespace krn::tool {
namespace {

void printList(const char *label, const std::vector<std::string> &items) {
  if (!items.empty())
    std::cout << "  " << label << ": " << llvm::join(items, ", ") << '\n';
}

std::string declaration(const codegen::ParameterDescription &parameter) {
  std::string text;
  if (parameter.kind == codegen::ParameterDescription::Kind::Pointer) {
    ir::Space space = parameter.type.space();
    text = std::string(parameter.isConst && space != ir::Space::Constant ? "const " : "") + ir::spaceName(space) + ' ';
  } else if (parameter.type.isImage()) {
    text = std::string(ir::accessName(parameter.type.imageAccess())) + ' ';
  }
  return text + parameter.typeName + (parameter.name.empty() ? "" : ' ' + parameter.name);
}

void printKernel(const codegen::KernelDescription &kernel) {
  std::cout << "  kernel " << kernel.name << '(' << llvm::join(llvm::map_range(kernel.parameters, declaration), ", ")
            << ")\n    local memory: " << kernel.localBytes << " bytes\n";
  if (const auto &size = kernel.requiredGroupSize)
    std::cout << "    group size: " << (*size)[0] << ',' << (*size)[1] << ',' << (*size)[2] << '\n';
}

void printSpirv(llvm::StringRef bytes, const std::string &file, Diagnostics &diagnostics) {
  std::optional<Words> words = codegen::wordsOf(bytes, file, diagnostics);
  if (!words || !codegen::validate(*words, file, diagnostics))
    return;
  codegen::ModuleDescription module = codegen::describe(*words);
  std::cout << "  SPIR-V 1." << module.minorVersion << ", " << module.addressBits << "-bit addresses, " << bytes.size()
            << " bytes\n";
  printList("capabilities", module.capabilities);
  printList("extensions", module.extensions);
  for (const codegen::KernelDescription &kernel : module.kernels)
    printKernel(kernel);
  if (module.kernels.empty())
    std::cout << "  no kernels\n";
}

void printUnit(const ir::Module &unit) {
  std::vector<std::string> kernels, defined, needed;
  for (const auto &function : unit.functions())
    if (function->linkage != ir::Linkage::Internal)
      (function->isDeclaration() ? needed : function->isKernel ? kernels : defined).push_back(function->name);
  for (const auto &global : unit.globals())
    if (global->linkage != ir::Linkage::Internal)
      (global->isDeclaration ? needed : defined).push_back(global->name);
  std::cout << "  not yet linked\n";
  printList("kernels", kernels);
  printList("defines", defined);
  printList("needs", needed);
}

void inspect(llvm::StringRef bytes, const std::string &file, Diagnostics &diagnostics) {
  if (compiler::isSpirv(bytes)) {
    std::cout << file << ":\n";
    return printSpirv(bytes, file, diagnostics);
  }
  for (const compiler::Container &container : compiler::readContainers(bytes, file, diagnostics)) {
    std::cout << file << ": program " << container.name << '\n';
    auto natives = llvm::map_range(container.natives, [](const compiler::Container::Native &native) {
      return native.target + " (" + std::to_string(native.binary.size()) + " bytes)";
    });
    printList("native code", {natives.begin(), natives.end()});
    if (!container.spirv.empty())
      printSpirv(container.spirv, file, diagnostics);
    else if (std::unique_ptr<ir::Module> unit = ir::parse(container.ir, file, diagnostics))
      printUnit(*unit);
  }
}

} // namespace

Action inspectCommand(CommandLine &line) {
  auto paths = std::make_shared<std::vector<std::string>>();
  line.add("FILE", *paths, "", "SPIR-V, an object, an archive, a shared library or an executable; - is standard input",
           CommandLine::Required);
  return [paths] {
    Diagnostics diagnostics;
    for (const std::string &path : *paths)
      if (std::optional<std::string> bytes = readFile(path, diagnostics))
        inspect(*bytes, inputName(path), diagnostics);
    return printDiagnostics(diagnostics);
  };
}

} // namespace krn::tool
