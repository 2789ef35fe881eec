// krn dis, krn as and krn validate

#include "codegen/spirv_tools.h"
#include "commands.h"
#include "report.h"
#include "runtime/aot/files.h"

namespace krn::tool {
namespace {

struct Paths {
  std::string input, output = "-";
};

std::optional<codegen::Words> readWords(const std::string &path, Diagnostics &diagnostics) {
  std::optional<std::string> bytes = aot::readFile(path, diagnostics);
  return bytes ? codegen::wordsOf(*bytes, aot::inputName(path), diagnostics) : std::nullopt;
}

} // namespace

Action disassembleCommand(CommandLine &line) {
  auto paths = std::make_shared<Paths>();
  line.add("FILE", paths->input, "", "SPIR-V from any producer; - is standard input", CommandLine::Required);
  line.add("-o", paths->output, "OUT", "Where the text goes; standard output by default");
  return [paths] {
    Diagnostics diagnostics;
    if (std::optional<codegen::Words> words = readWords(paths->input, diagnostics))
      if (std::optional<std::string> text = codegen::disassemble(*words, aot::inputName(paths->input), diagnostics))
        aot::replaceFiles({aot::Output{paths->output, *text}}, {paths->input}, diagnostics);
    return printDiagnostics(diagnostics);
  };
}

Action assembleCommand(CommandLine &line) {
  auto paths = std::make_shared<Paths>();
  line.add("FILE", paths->input, "", "Text as `krn dis` prints it; - is standard input", CommandLine::Required);
  line.add("-o", paths->output, "OUT", "Where the SPIR-V goes; standard output by default");
  line.footer("The version is that of the `; Version:` comment, or else 1.2. The result is not validated.");
  return [paths] {
    Diagnostics diagnostics;
    if (std::optional<std::string> text = aot::readFile(paths->input, diagnostics))
      if (std::optional<codegen::Words> words = codegen::assemble(*text, aot::inputName(paths->input), diagnostics))
        aot::replaceFiles({aot::Output{paths->output, codegen::bytesOf(*words).str()}}, {paths->input}, diagnostics);
    return printDiagnostics(diagnostics);
  };
}

Action validateCommand(CommandLine &line) {
  auto paths = std::make_shared<std::vector<std::string>>();
  line.add("FILE", *paths, "", "SPIR-V from any producer; - is standard input", CommandLine::Required);
  line.footer("Prints nothing if every file is valid by the rules of its own version.");
  return [paths] {
    Diagnostics diagnostics;
    for (const std::string &path : *paths)
      if (std::optional<codegen::Words> words = readWords(path, diagnostics))
        codegen::validate(*words, aot::inputName(path), diagnostics);
    return printDiagnostics(diagnostics);
  };
}

} // namespace krn::tool
