// krn extract

#include "commands.h"
#include "report.h"
#include "runtime/aot/files.h"
#include "runtime/aot/host_header.h"
#include "runtime/aot/object_file.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

namespace krn::tool {
namespace {

struct Extraction {
  std::string input, output, name, part = "spv";
};

std::map<std::string, const std::string *> partsOf(const aot::Container &container) {
  std::map<std::string, const std::string *> parts{{"ir", &container.ir}};
  if (!container.spirv.empty())
    parts["spv"] = &container.spirv;
  for (const aot::Container::Native &native : container.natives)
    parts.emplace(native.target, &native.binary);
  return parts;
}

/// The names come from the file, so they are not trusted as paths.
std::string defaultPath(const std::string &name, const std::string &part) {
  return aot::hostName(name) + '.' + (part == "spv" ? part : part == "ir" ? "kir" : aot::hostName(part) + ".bin");
}

void extract(const Extraction &request, std::vector<aot::Container> containers, Diagnostics &diagnostics) {
  auto fail = [&](std::string message) {
    diagnostics.report({.file = aot::inputName(request.input), .message = std::move(message)});
  };
  std::vector<std::string> names;
  names.reserve(containers.size());
  for (const aot::Container &container : containers)
    names.push_back(container.name);
  std::erase_if(containers, [&](const auto &each) { return !request.name.empty() && each.name != request.name; });
  if (containers.empty())
    return fail("it holds no program '" + request.name + "', only " + llvm::join(names, ", "));
  if (containers.size() > 1 && !request.output.empty())
    return fail("it holds several programs (" + llvm::join(names, ", ") + "); choose one with --name, or leave out -o");

  std::vector<aot::Output> outputs;
  std::map<std::string, unsigned> uses; // An archive may hold two of one name.
  for (const aot::Container &container : containers) {
    auto parts = partsOf(container);
    if (!parts.contains(request.part))
      return fail("the program '" + container.name + "' has no part '" + request.part + "'; it has " +
                  llvm::join(llvm::make_first_range(parts), ", "));
    unsigned use = ++uses[container.name];
    std::string path = defaultPath(container.name + (use > 1 ? '_' + std::to_string(use) : ""), request.part);
    outputs.push_back({request.output.empty() ? path : request.output, *parts[request.part]});
  }
  aot::replaceFiles(outputs, {request.input}, diagnostics);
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
    if (std::optional<std::string> bytes = aot::readFile(request->input, diagnostics))
      if (auto containers = aot::readContainers(*bytes, aot::inputName(request->input), diagnostics);
          !containers.empty())
        extract(*request, std::move(containers), diagnostics);
    return printDiagnostics(diagnostics);
  };
}

} // namespace krn::tool
