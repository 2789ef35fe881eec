// krn extract

#include "commands.h"
#include "compiler/object_file.h"
#include "support/files.h"
#include "tools/common/host_header.h"
#include "tools/common/report.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

namespace krn::tool {
namespace {

struct Extraction {
  std::string input, output, name, part = "spv";
};

std::map<std::string, const std::string *> partsOf(const compiler::Container &container) {
  std::map<std::string, const std::string *> parts{{"ir", &container.ir}};
  if (!container.spirv.empty())
    parts["spv"] = &container.spirv;
  for (const compiler::Container::Native &native : container.natives)
    parts.emplace(native.target, &native.binary);
  return parts;
}

/// The names come from the file, so they are not trusted as paths.
std::string defaultPath(const std::string &name, const std::string &part) {
  return hostName(name) + '.' + (part == "spv" ? part : part == "ir" ? "kir" : hostName(part) + ".bin");
}

void extract(const Extraction &request, std::vector<compiler::Container> containers, Diagnostics &diagnostics) {
  auto fail = [&](std::string message) {
    diagnostics.report({.file = inputName(request.input), .message = std::move(message)});
  };
  std::vector<std::string> names;
  names.reserve(containers.size());
  for (const compiler::Container &container : containers)
    names.push_back(container.name);
  std::erase_if(containers, [&](const auto &each) { return !request.name.empty() && each.name != request.name; });
  if (containers.empty())
    return fail("it holds no program '" + request.name + "', only " + llvm::join(names, ", "));
  if (containers.size() > 1 && !request.output.empty())
    return fail("it holds several programs (" + llvm::join(names, ", ") + "); choose one with --name, or leave out -o");

  std::vector<OutputFile> outputs;
  std::map<std::string, unsigned> uses; // An archive may hold two of one name.
  for (const compiler::Container &container : containers) {
    auto parts = partsOf(container);
    if (!parts.contains(request.part))
      return fail("the program '" + container.name + "' has no part '" + request.part + "'; it has " +
                  llvm::join(llvm::make_first_range(parts), ", "));
    unsigned use = ++uses[container.name];
    std::string path = defaultPath(container.name + (use > 1 ? '_' + std::to_string(use) : ""), request.part);
    outputs.push_back({request.output.empty() ? path : request.output, *parts[request.part]});
  }
  replaceFiles(outputs, {request.input}, diagnostics);
}

} // namespace

Action extractCommand(CommandLine &line) {
  auto request = std::make_shared<Extraction>();
  line.add("FILE", request->input, "", "An object, archive, shared library or executable", CommandLine::Required);
  line.add("-o", request->output, "OUT", "Where one program goes; by default each goes to NAME.spv in this folder");
  line.add("--name", request->name, "NAME", "Only this program, of those that `krn inspect` lists");
  line.add("--part", request->part, "PART", "spv (the default), ir, or the target of some native code, such as ptx");
  return [request] {
    Diagnostics diagnostics;
    if (std::optional<std::string> bytes = readFile(request->input, diagnostics))
      if (auto containers = compiler::readContainers(*bytes, inputName(request->input), diagnostics);
          !containers.empty())
        extract(*request, std::move(containers), diagnostics);
    return printDiagnostics(diagnostics);
  };
}

} // namespace krn::tool
