// The `krn` tool: parses the command line and runs one subcommand.

#include "commands.h"
#include "support/variables.h"

#include <krn/error.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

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

void CommandLine::setUsage(const char *usage) {
  struct Formatter : CLI::Formatter {
    const char *usage = nullptr;
    std::string make_usage(const CLI::App *, std::string name) const override {
      return "Usage: " + name + " " + usage + "\n";
    }
  };
  auto formatter = std::make_shared<Formatter>();
  formatter->usage = usage;
  command_.formatter(formatter);
}

void CommandLine::rest(std::vector<std::string> &words, const char *usage) {
  setUsage(usage);
  command_.allow_extras()->callback([&words, &command = command_] { words = command.remaining(); });
}

void CommandLine::command(std::vector<std::string> &words, const char *usage) {
  setUsage(usage);
  commandWords_ = &words;
}

void CommandLine::takeCommand(std::vector<std::string> &words) const {
  if (!commandWords_)
    return;
  auto word = words.begin() + 1;
  for (; word != words.end() && word->starts_with("-") && *word != "--"; ++word)
    if (const CLI::Option *option = command_.get_option_no_throw(*word);
        option && option->get_items_expected_min() > 0 && word + 1 != words.end())
      ++word;
  commandWords_->assign(word + (word != words.end() && *word == "--"), words.end());
  words.erase(word, words.end());
}

void CommandLine::footer(const std::string &text) { command_.footer(text); }

/// A fault starts with its place in the source, if it has one.
static std::string asDiagnostic(std::string fault) {
  size_t end = fault.find(": ");
  bool hasPlace = end != std::string::npos && end > 0 && std::isdigit(static_cast<unsigned char>(fault[end - 1]));
  return hasPlace ? fault.insert(end, ": error") : "krn: error: " + fault;
}

/// The name among `known` that `word` may be a slip for, as a hint to add to a message.
static std::string suggestion(llvm::StringRef word, const std::vector<std::string> &known) {
  auto distance = [&](const std::string &name) { return word.edit_distance(name); };
  auto nearest = std::ranges::min_element(known, {}, distance);
  return nearest != known.end() && distance(*nearest) <= 2 ? "; did you mean '" + *nearest + "'?" : "";
}

/// CLI11 would first complain of the required option that a mistyped one leaves missing.
static void refuseUnknownWords(const CLI::App &app) {
  std::vector<std::string> known;
  if (!app.remaining().empty() && !app.remaining().front().starts_with("-")) {
    for (const Subcommand &subcommand : Subcommands)
      known.emplace_back(subcommand.name);
    const std::string word = app.remaining().front();
    throw Error("there is no subcommand '" + word + "'" + suggestion(word, known));
  }
  for (const CLI::App *command : app.get_subcommands())
    for (const CLI::Option *option : command->get_options())
      known.push_back(option->get_name());
  for (const std::string &word : app.remaining(/*recurse=*/true)) {
    llvm::StringRef name = llvm::StringRef(word).split('=').first;
    if ((word.starts_with("--") && word != "--") || llvm::is_contained(known, "-" + name.str()))
      throw Error("unknown option '" + name.str() + "'" + suggestion(name, known));
  }
}

static int run(std::vector<std::string> words) {
  CLI::App app("Runs, tunes and looks into OpenCL C kernels.", "krn");
  app.set_version_flag("--version", "krn " KRN_VERSION);
  app.require_subcommand(0, 1);
  std::map<const CLI::App *, Action> actions;
  for (const Subcommand &subcommand : Subcommands) {
    CLI::App *command = app.add_subcommand(subcommand.name, subcommand.summary);
    CommandLine line(*command);
    actions[command] = subcommand.declare(line);
    if (!words.empty() && words.front() == subcommand.name)
      line.takeCommand(words);
  }
  std::vector<std::string> reversed(words.rbegin(), words.rend());
  if (!reversed.empty() && reversed.back() == "help") {
    reversed.pop_back();
    reversed.insert(reversed.begin(), "--help");
  }
  try {
    app.parse(reversed);
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::ParseError &) {
    refuseUnknownWords(app);
    throw;
  }
  refuseUnknownWords(app);
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return 1;
  }
  if (auto objection = variables::objection())
    throw Error(*objection);
  int status = actions.at(app.get_subcommands().front())();
  if (std::fflush(stdout) != 0 || std::ferror(stdout))
    throw Error("cannot write to standard output");
  return status;
}

} // namespace krn::tool

int main(int count, char **words) {
  try {
    return krn::tool::run({words + 1, words + count});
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
