// krn run

#include "format.h"
#include "job.h"
#include "npy.h"
#include "runtime/device/access.h"
#include "runtime/program/kernel.h"
#include "support/files.h"

#include <krn/error.h>

#include <llvm/Support/Format.h>
#include <llvm/Support/JSON.h>

#include <unistd.h>

#include <cstdio>

namespace krn::tool {
namespace {

struct RunOptions {
  JobOptions job;
  unsigned repeat = 1;
  bool reset = false, json = false, explain = false, timePasses = false;
  std::vector<std::string> prints, saves;
};

/// While it lives, what goes to standard output goes to standard error.
class Redirection {
public:
  Redirection() : saved_(dup(STDOUT_FILENO)) { dup2(STDERR_FILENO, STDOUT_FILENO); }
  Redirection(const Redirection &) = delete;
  ~Redirection() {
    std::fflush(stdout);
    dup2(saved_, STDOUT_FILENO);
    close(saved_);
  }

private:
  int saved_;
};

size_t findOutput(const Job &job, llvm::StringRef key) {
  size_t parameter = findParameter(job.kernel.info(), key);
  if (!job.hasContents(parameter))
    throw Error(runtime::describeParameter(job.kernel.info(), parameter) + " is neither a buffer nor an image");
  return parameter;
}

/// The parameter and the path of `NAME=OUT.npy`.
std::pair<size_t, std::string> parseSave(const Job &job, llvm::StringRef save) {
  auto [key, path] = save.split('=');
  if (path.empty())
    throw Error("--save takes INDEX=OUT.npy or NAME=OUT.npy, not '" + save.str() + "'");
  return {findOutput(job, key), path.str()};
}

void print(const Job &job, const std::string &key) {
  size_t index = findOutput(job, key);
  const ParameterInfo &parameter = job.kernel.info().parameters[index];
  Array array = job.contents(index);
  array.type = laneOf(array.type);
  std::string line = (parameter.name.empty() ? key : parameter.name) + ":";
  for (size_t at = 0; at < array.size(); ++at)
    if (parameter.type.lanes != 3 || array.type.bytes * 4 != parameter.type.bytes || at % 4 != 3)
      line += " " + array.format(at);
  std::puts(line.c_str());
}

void save(const Job &job, const std::vector<std::string> &saves) {
  std::vector<OutputFile> outputs;
  for (const std::string &word : saves) {
    auto [parameter, path] = parseSave(job, word);
    outputs.push_back({path, encodeNpy(job.contents(parameter))});
  }
  Diagnostics diagnostics;
  replaceFiles(outputs, {job.file}, diagnostics);
  runtime::throwIfErrors(diagnostics);
}

void printTimings(const Kernel &kernel) {
  double total = 0;
  std::fprintf(stderr, "%10s %5s  %s\n", "ms", "runs", "stage");
  for (const auto &stage : runtime::Access::state(kernel)->program.parts.timings->stages()) {
    std::fprintf(stderr, "%10.3f %5u  %s\n", stage.milliseconds, stage.runs, stage.name.c_str());
    total += stage.milliseconds;
  }
  std::fprintf(stderr, "%10.3f %5s  total\n", total, "");
}

void printJson(const Job &job, const Size &group, const std::vector<Job::Times> &times) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream);
  auto time = [&](double milliseconds) {
    json.rawValue([&](llvm::raw_ostream &out) { out << llvm::format("%.6f", milliseconds); });
  };
  const DeviceInfo &device = job.queue.device().info();
  json.object([&] {
    json.attribute("device", device.name);
    json.attribute("device_type", typeName(device.type));
    json.attribute("group_size", llvm::json::Array(group.padded()));
    json.attributeBegin("compile_ms");
    time(job.compileMilliseconds);
    json.attributeEnd();
    for (auto clock : {&Job::Times::host, &Job::Times::device})
      json.attributeArray(clock == &Job::Times::host ? "launch_ms" : "device_ms", [&] {
        for (const Job::Times &launch : times)
          time(launch.*clock);
      });
  });
  std::puts(text.c_str());
}

int run(const RunOptions &options) {
  if (options.repeat == 0)
    throw Error("--repeat must be at least 1");
  JobOptions wanted = options.job;
  if (options.explain)
    wanted.words.insert(wanted.words.begin(), "-g");
  Job job(wanted, {.timed = options.json});
  // A mistake in these should not cost a long run.
  for (const std::string &key : options.prints)
    findOutput(job, key);
  for (const std::string &word : options.saves)
    parseSave(job, word);

  std::optional<Redirection> redirection;
  if (options.json)
    redirection.emplace();
  Size group = job.prepare();
  std::vector<Job::Times> times;
  for (unsigned launch = 0; launch < options.repeat; ++launch) {
    if (options.reset && launch > 0)
      job.reset();
    times.push_back(job.launch());
  }

  if (options.explain)
    std::fputs(job.kernel.explain().c_str(), stdout);
  if (options.timePasses)
    printTimings(job.kernel);
  for (const std::string &key : options.prints)
    print(job, key);
  save(job, options.saves);
  redirection.reset();
  if (options.json)
    printJson(job, job.range.group.rank() ? job.range.group : group, times);
  return 0;
}

} // namespace

Action runCommand(CommandLine &line) {
  auto options = std::make_shared<RunOptions>();
  options->job.declare(line);
  line.add("--repeat", options->repeat, "N", "Launch N times, keeping the buffers as they are");
  line.flag("--reset", options->reset, "Restore the buffers before each launch, outside the timed part");
  line.add("--print", options->prints, "INDEX|NAME", "Print a buffer or an image afterwards, on one line");
  line.add("--save", options->saves, "INDEX|NAME=OUT.npy", "Save a buffer or an image afterwards");
  line.flag("--json", options->json, "Print the times as JSON; all other output goes to standard error");
  line.flag("--check", options->job.check, "Catch accesses out of bounds and integer divisions by zero");
  line.add("--specialise", options->job.specialise, "off|auto|always", "When to compile for the launch at hand");
  line.flag("--explain", options->explain, "Say what was specialised, coarsened and vectorised, or why not");
  line.flag("--time-passes", options->timePasses, "Show the time of each stage of compilation");
  return [options] { return run(*options); };
}

} // namespace krn::tool
