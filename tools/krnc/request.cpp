// The build options are taken out first, by the parser that the library uses too. CLI11 reads the rest.
#include "request.h"

#include "tools/common/host_header.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <set>

namespace krn::krnc {
namespace {

struct FormName {
  std::string_view name;
  Form form;
  const char *extension = nullptr; ///< Text has none, and goes to standard output by default.
};
constexpr FormName formNames[] = {{"spv", Form::Spirv, ".spv"}, {"spvasm", Form::SpirvText}, {"ir", Form::Ir},
                                  {"llvm", Form::Llvm},         {"obj", Form::Object, ".o"}, {"ptx", Form::Ptx},
                                  {"asm", Form::Assembly}};

constexpr const char *footer = R"(Build options:
  -D NAME[=VALUE]             Define a macro; NAME may have parameters
  -U NAME                     Undefine a macro
  -I FOLDER                   Look for included files there too
  -include FILE               Include FILE before the source
  -O0, -O2                    Optimise or not; -O2 is the default
  -g                          Keep source lines in the output
  -w, -Werror                 Hide warnings, or make them errors
  -cl-*                       OpenCL's options, such as -cl-fast-relaxed-math and -cl-std=CL1.1

Dependencies, for make and ninja:
  -MD                         Also list the files that were read, in OUT with the extension .d
  -MF FILE                    The same, in FILE
  -MT TARGET                  What the list says depends on them; OUT by default

Examples:
  krnc blur.krn -o blur.spv
  krnc --emit=spvasm blur.krn
  krnc -c noise.krn && krnc blur.krn noise.o --emit=obj --header blur.h --native ptx)";

/// The choices that are not yet in the request's terms.
struct Choices {
  std::string form, version, colour = "auto";
  bool onlyPreprocess = false, wantsDepfile = false;
};

void describeOptions(CLI::App &app, Request &request, Choices &choices) {
  std::vector<std::string> forms;
  for (const FormName &entry : formNames)
    forms.emplace_back(entry.name);
  app.footer(footer);
  app.option_defaults()->take_last();
  app.set_version_flag("--version", "krnc " KRN_VERSION);
  app.add_option("FILE", request.inputs, "Source, IR text or objects from -c, linked together; - is standard input")
      ->take_all()
      ->option_text("...");
  app.add_option("-o", request.output, "By default NAME.spv or NAME.o, and for text - (standard output)")
      ->option_text("OUT");
  app.add_option("--emit", choices.form, "spv (default), spvasm, ir, llvm, obj, or what our devices run: ptx, asm")
      ->check(CLI::IsMember(forms))
      ->option_text("FORM");
  app.add_flag("-E", choices.onlyPreprocess, "Only preprocess");
  app.add_flag("-c", request.isUnit, "Make an object, or IR text, to be linked later");
  app.add_option("--spirv-version", choices.version, "1.0 to 1.4; 1.2 is the default")
      ->check(CLI::IsMember({"1.0", "1.1", "1.2", "1.3", "1.4"}))
      ->option_text("V");
  app.add_option("--header", request.header, "With an object, write a C++ header with a launcher for each kernel")
      ->option_text("FILE");
  app.add_option("--name", request.name, "Name the object's symbols and namespace; by default after the first FILE")
      ->option_text("NAME");
  app.add_option("--native", request.nativeTargets, "Add native code to the object: cpu, ptx, intel:DEVICE (by ocloc)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->take_all()
      ->option_text("TARGET,...");
  app.add_flag("--check", request.options.pipeline.check, "Add run-time checks of memory accesses and divisions");
  app.add_flag("--time-passes", request.timePasses, "Print the time of each stage to standard error");
  app.add_option("--color", choices.colour, "Colour in messages: auto (default), always or never")
      ->check(CLI::IsMember({"auto", "always", "never"}))
      ->option_text("WHEN");
  // CLI11 2.1 has no long names after one dash, so these get a second before it sees them.
  app.add_flag("--MD,--MMD", choices.wantsDepfile)->group("");
  app.add_option("--MF", request.depfile)->group("");
  app.add_option("--MT", request.depfileTarget)->group("");
}

void fillInDefaults(const Choices &choices, Request &request) {
  std::string form = !choices.form.empty() ? choices.form : request.isUnit ? "obj" : "spv";
  const FormName &chosen = *std::ranges::find(formNames, form, &FormName::name);
  request.form = choices.onlyPreprocess ? Form::Preprocessed : chosen.form;
  request.options.language.isWholeProgram = !request.isUnit;
  request.isVersionExact = !choices.version.empty();
  if (request.isVersionExact)
    request.options.target.minorVersion = choices.version.back() - '0';
  if (choices.colour != "auto")
    request.colour = choices.colour == "always";

  bool isPiped = request.inputs[0] == "-";
  std::string stem = isPiped ? "kernels" : llvm::sys::path::stem(request.inputs[0]).str();
  if (request.name.empty())
    request.name = tool::hostName(stem);
  if (request.output.empty())
    request.output = chosen.extension && !choices.onlyPreprocess && !isPiped ? stem + chosen.extension : "-";
  llvm::StringRef output = request.output;
  if (choices.wantsDepfile && request.depfile.empty())
    request.depfile = (output == "-" ? stem : output.drop_back(llvm::sys::path::extension(output).size()).str()) + ".d";
  if (request.depfileTarget.empty())
    request.depfileTarget = request.output;

  // Folders are left out of the code unless they are all that tells two inputs apart.
  std::set<llvm::StringRef> lastNames;
  for (const std::string &input : request.inputs)
    lastNames.insert(llvm::sys::path::filename(input));
  request.options.language.omitFolders = lastNames.size() == request.inputs.size() && !choices.onlyPreprocess;
}

const char *contradiction(const Choices &choices, const Request &request) {
  bool isObject = request.form == Form::Object;
  if (choices.onlyPreprocess && (!choices.form.empty() || request.isUnit))
    return "-E cannot go with --emit or -c";
  if (request.isUnit && !isObject && request.form != Form::Ir)
    return "-c makes only --emit=obj or --emit=ir";
  if (!request.header.empty() && !isObject)
    return "--header needs --emit=obj";
  if (!request.nativeTargets.empty() && (!isObject || request.isUnit))
    return "--native needs --emit=obj, and cannot go with -c";
  if (request.options.pipeline.check && (isObject || request.form == Form::Ir))
    return "--check cannot go with an object or IR text; ask for the checks when the program is loaded";
  if (request.name != tool::hostName(request.name))
    return "--name must be a C++ identifier that is not reserved";
  if (std::ranges::count(request.inputs, "-") > 1)
    return "standard input can be read only once";
  return nullptr;
}

} // namespace

bool parseCommandLine(const std::vector<std::string> &words, Request &request, Diagnostics &diagnostics) {
  std::vector<std::string> rest = frontend::parseOptions(words, request.options.language, diagnostics);
  for (std::string &word : rest)
    if (word == "-MD" || word == "-MMD" || word == "-MF" || word == "-MT")
      word.insert(0, "-");
  std::ranges::reverse(rest);

  CLI::App app("Compiles OpenCL C kernels to SPIR-V, or to an object file to link into a program.", "krnc");
  Choices choices;
  describeOptions(app, request, choices);
  try {
    app.parse(rest);
  } catch (const CLI::Success &done) {
    app.exit(done);
    return false;
  } catch (const CLI::ParseError &error) {
    diagnostics.error(std::string(error.what()) + "; see krnc --help");
    return false;
  }
  if (request.inputs.empty()) {
    diagnostics.error("no input file; see krnc --help");
    return false;
  }
  fillInDefaults(choices, request);
  if (const char *problem = contradiction(choices, request))
    diagnostics.error(problem);
  return !diagnostics.hasErrors();
}

} // namespace krn::krnc
