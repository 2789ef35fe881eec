// krn dis, krn as and krn validate

#include "codegen/spirv_tools.h"
#include "commands.h"
#include "support/files.h"
#include "tools/common/report.h"

namespace krn::tool {
namespace {

struct Paths {
  std::string input, output = "-";
};

std::optional<Words> readWords(const std::string &path, Diagnostics &diagnostics) {
  std::optional<std::string> bytes = readFile(path, diagnostics);
  return bytes ? codegen::wordsOf(*bytes, inputName(path), diagnostics) : std::nullopt;
}

} // namespace

Action disassembleCommand(CommandLine &line) {
  auto paths = std::make_shared<Paths>();
  line.add("FILE", paths->input, "", "SPIR-V from any producer; - is standard input", CommandLine::Required);
  line.add("-o", paths->output, "OUT", "Where the text goes; standard output by default");
  return [paths] {
    Diagnostics diagnostics;
    if (std::optional<Words> words = readWords(paths->input, diagnostics))
      if (std::optional<std::string> text = codegen::disassemble(*words, inputName(paths->input), diagnostics))
        replaceFiles({OutputFile{paths->output, *text}}, {paths->input}, diagnostics);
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
    if (std::optional<std::string> text = readFile(paths->input, diagnostics))
      if (std::optional<Words> words = codegen::assemble(*text, inputName(paths->input), diagnostics))
        replaceFiles({OutputFile{paths->output, codegen::bytesOf(*words).str()}}, {paths->input}, diagnostics);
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
      if (std::optional<Words> words = readWords(path, diagnostics))
        codegen::validate(*words, inputName(path), diagnostics);
    return printDiagnostics(diagnostics);
  };
}

} // namespace krn::tool
