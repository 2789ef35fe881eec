// The subcommands of `krn`. Each is a function that declares its options and returns its action.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace krn::tool {

/// One subcommand's options. Only main.cpp includes CLI11, which is slow to compile.
class CommandLine {
public:
  enum Need { Optional, Required };

  explicit CommandLine(CLI::App &command) : command_(command) {}

  /// `names` is `-o,--output` for an option and `FILE` for a positional argument. `placeholder` stands for the value
  /// in the help.
  void add(const char *names, std::string &value, const char *placeholder, const char *help, Need need = Optional);
  void add(const char *names, unsigned &value, const char *placeholder, const char *help);
  /// May be given many times.
  void add(const char *names, std::vector<std::string> &values, const char *placeholder, const char *help,
           Need need = Optional);
  void flag(const char *names, bool &value, const char *help);
  /// Takes, in order, every word that no option does.
  void rest(std::vector<std::string> &words, const char *usage);
  /// Takes the first word that is not an option of ours, and all that follow it.
  void command(std::vector<std::string> &words, const char *usage);
  /// Shown after the options in the help.
  void footer(const std::string &text);

  /// Removes that command from the subcommand's words, so that the parser never sees it.
  void takeCommand(std::vector<std::string> &words) const;

private:
  void setUsage(const char *usage);

  CLI::App &command_;
  std::vector<std::string> *commandWords_ = nullptr;
};

/// Runs after parsing, and gives the exit status. If it throws, the message is shown and the status is 1.
using Action = std::function<int()>;

Action assembleCommand(CommandLine &line);
Action cacheCommand(CommandLine &line);
Action devicesCommand(CommandLine &line);
Action disassembleCommand(CommandLine &line);
Action execCommand(CommandLine &line);
Action extractCommand(CommandLine &line);
Action inspectCommand(CommandLine &line);
Action runCommand(CommandLine &line);
Action tuneCommand(CommandLine &line);
Action validateCommand(CommandLine &line);

struct Subcommand {
  const char *name, *summary;
  Action (*declare)(CommandLine &);
};

inline constexpr Subcommand Subcommands[] = {
    {"devices", "List the devices and their limits", devicesCommand},
    {"run", "Compile a kernel and launch it", runCommand},
    {"exec", "Run an OpenCL or Level Zero program on krn", execCommand},
    {"tune", "Find the fastest way to run a launch, and keep it in the cache", tuneCommand},
    {"cache", "Show or clear the cache of compiled kernels", cacheCommand},
    {"inspect", "List the kernels in SPIR-V, an object, a library or an executable", inspectCommand},
    {"extract", "Get the kernels out of an object, a library or an executable", extractCommand},
    {"dis", "Disassemble SPIR-V", disassembleCommand},
    {"as", "Assemble SPIR-V", assembleCommand},
    {"validate", "Check that SPIR-V is valid", validateCommand},
};

} // namespace krn::tool
