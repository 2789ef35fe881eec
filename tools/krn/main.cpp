// The `krn` tool: parses the command line and runs one subcommand.

#include "commands.h"

#include <krn/error.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cctype>
#include <cstdio>

namespace krn::tool {

void CommandLine::add(const char *names, std::string &value, const char *placeholder, const char *help, Need need) {
  command_.add_option(names, value, help)->type_name(placeholder)->required(need == Required);
}

void CommandLine::add(const char *names, unsigned &value, const char *placeholder, const char *help) {
  command_.add_option(names, value, help)->type_name(placeholder);
}

void CommandLine::add(const char *names, std::vector<std::string> &values, const char *placeholder, const char *help,
                      Need need) {
  CLI::Option *option = command_.add_option(names, values, help)->type_name(placeholder)->required(need == Required);
  option->allow_extra_args(option->get_positional());
}

void CommandLine::flag(const char *names, bool &value, const char *help) { command_.add_flag(names, value, help); }

void CommandLine::rest(std::vector<std::string> &words, const char *usage) {
  struct Formatter : CLI::Formatter {
    const char *usage = nullptr;
    std::string make_usage(const CLI::App *, std::string name) const override {
      return "Usage: " + name + " " + usage + "\n";
    }
  };
  auto formatter = std::make_shared<Formatter>();
  formatter->usage = usage;
  command_.formatter(formatter)->allow_extras();
  command_.callback([&words, &command = command_] { words = command.remaining(); });
}

void CommandLine::footer(const std::string &text) { command_.footer(text); }

/// A fault starts with its place in the source, if it has one.
static std::string asDiagnostic(std::string fault) {
  size_t end = fault.find(": ");
  bool hasPlace = end != std::string::npos && end > 0 && std::isdigit(static_cast<unsigned char>(fault[end - 1]));
  return hasPlace ? fault.insert(end, ": error") : "krn: error: " + fault;
}

static int run(int count, char **words) {
  CLI::App app("Runs, tunes and looks into OpenCL C kernels.", "krn");
  app.set_version_flag("--version", "krn " KRN_VERSION);
  app.require_subcommand(0, 1);
  std::map<const CLI::App *, Action> actions;
  for (const Subcommand &subcommand : Subcommands) {
    CLI::App *command = app.add_subcommand(subcommand.name, subcommand.summary);
    CommandLine line(*command);
    actions[command] = subcommand.declare(line);
  }
  try {
    app.parse(count, words);
  } catch (const CLI::Success &request) {
    return app.exit(request);
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return 1;
  }
  int status = actions.at(app.get_subcommands().front())();
  if (std::fflush(stdout) != 0 || std::ferror(stdout))
    throw Error("cannot write to standard output");
  return status;
}

} // namespace krn::tool

int main(int count, char **words) {
  try {
    return krn::tool::run(count, words);
  } catch (const krn::CompileError &error) {
    std::fprintf(stderr, "%s\n", error.what());
  } catch (const krn::KernelFault &fault) {
    std::fprintf(stderr, "%s\n", krn::tool::asDiagnostic(fault.what()).c_str());
  } catch (const std::bad_alloc &) {
    std::fputs("krn: error: out of memory\n", stderr);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "krn: error: %s\n", error.what());
  }
  return 1;
}
