// krn exec

#include "commands.h"
#include "profile_table.h"
#include "runtime/device/access.h"
#include "runtime/device/device.h"
#include "runtime/device/drivers.h"
#include "support/own_driver.h"
#include "support/trace_file.h"
#include "support/variables.h"

#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

namespace krn::tool {
namespace {

namespace fs = std::filesystem;

struct ExecOptions {
  std::string device, trace;
  bool cpuAsGpu = false, check = false, profile = false;
  std::vector<std::string> command;
};

void set(const char *variable, const std::string &value) { setenv(variable, value.c_str(), /*overwrite=*/1); }

/// ocl-icd takes a library in place of a folder of vendors. Khronos's loader finds no vendors there, and reads the
/// second variable.
void chooseOpenClDriver() {
  const fs::path library = fs::path(ownDriverPath()).replace_filename("libkrn_opencl.so");
  if (!fs::exists(library))
    throw Error("krn's OpenCL driver is missing: there is no '" + library.string() + "'");
  set("OCL_ICD_VENDORS", library);
  set("OCL_ICD_FILENAMES", library);
}

bool isOurs(const Device &device) { return runtime::Access::state(device)->isOurs(); }

/// A Level Zero program takes the first device that suits it, so ours come with no other driver, the chosen kind first.
void chooseDevice(const Device &device) {
  if (!isOurs(device))
    return set(runtime::DriverListVariable, runtime::driverList());
  const bool isCpu = device.info().type == DeviceType::Cpu;
  std::ptrdiff_t index = 0;
  if (!isCpu) {
    const std::vector<Device> all = Device::all();
    index = std::count_if(all.begin(), std::ranges::find(all, device), [](const Device &earlier) {
      return isOurs(earlier) && earlier.info().type == DeviceType::Gpu;
    });
  }
  set(runtime::DriverListVariable, ownDriverPath());
  set("KRN_DRIVER_DEVICE", isCpu ? "cpu" : "gpu");
  set("KRN_DEVICE", std::to_string(index));
}

/// Returns only if that fails, with the status that a shell would give.
int become(std::vector<std::string> command) {
  std::vector<char *> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string &word) { return word.data(); });
  execvp(words[0], words.data());
  const int error = errno;
  std::fprintf(stderr, "krn: error: cannot run '%s': %s\n", words[0], llvm::sys::StrError(error).c_str());
  return error == ENOENT ? 127 : 126;
}

/// Outlives the command, whatever ends it. The terminal sends its signals to both of us, and others are passed on.
int runAndWait(const std::vector<std::string> &command) {
  static pid_t child;
  std::signal(SIGCHLD, SIG_DFL); // If it were ignored, there would be no status to wait for.
  child = fork();
  if (child == 0)
    _exit(become(command));
  if (child < 0)
    throw Error("cannot run '" + command.front() + "': " + llvm::sys::StrError());
  for (int signal : {SIGINT, SIGQUIT})
    std::signal(signal, SIG_IGN);
  for (int signal : {SIGHUP, SIGTERM})
    std::signal(signal, [](int received) { kill(child, received); });
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/// Holding the file open keeps each process of the command from emptying it.
int runProfiled(const ExecOptions &options, std::string path) {
  llvm::FileRemover remover;
  if (path.empty()) {
    llvm::SmallString<128> temporary;
    if (const std::error_code error = llvm::sys::fs::createTemporaryFile("krn-profile", "json", temporary))
      throw Error("cannot make a temporary file for the profile: " + error.message());
    path = temporary.str();
    remover.setFile(path);
  }
  const TraceFile file(path);
  set("KRN_PROFILE", fs::absolute(path));
  const auto start = std::chrono::steady_clock::now();
  const int status = runAndWait(options.command);
  if (options.profile)
    std::fputs(profileTable(path, std::chrono::steady_clock::now() - start).c_str(), stderr);
  return status;
}

int exec(const ExecOptions &options) {
  if (options.command.empty())
    throw Error("no COMMAND was given");
  // The file is emptied, and if its name was forgotten, this one is the program's.
  if (!options.trace.empty() && !options.trace.ends_with(".json"))
    throw Error("--trace takes a file whose name ends in .json, not '" + options.trace + "'");
  if (ownDriverPath().find_first_of(",:") != std::string::npos)
    throw Error("the loaders cannot take a path that has a comma or a colon, as '" + ownDriverPath() + "' has");
  chooseOpenClDriver();
  if (!options.device.empty())
    set("KRN_DEVICE", options.device);
  // The disguise is for the command. We have to know which device is the CPU.
  const bool cpuAsGpu = options.cpuAsGpu || variables::isOn("KRN_CPU_AS_GPU");
  unsetenv("KRN_CPU_AS_GPU");
  chooseDevice(Device::best());
  if (cpuAsGpu)
    set("KRN_CPU_AS_GPU", "1");
  if (options.check)
    set("KRN_CHECK", "1");
  const std::string trace = options.trace.empty() ? variables::text("KRN_PROFILE") : options.trace;
  return options.profile || !trace.empty() ? runProfiled(options, trace) : become(options.command);
}

} // namespace

Action execCommand(CommandLine &line) {
  auto options = std::make_shared<ExecOptions>();
  line.command(options->command, "[OPTIONS] [--] COMMAND [ARG...]");
  line.add("--device", options->device, "cpu|gpu|INDEX", "By default KRN_DEVICE, else a GPU, else the CPU");
  line.flag("--cpu-as-gpu", options->cpuAsGpu, "Call the CPU a GPU, for a program that takes nothing else");
  line.flag("--check", options->check, "Catch accesses out of bounds and integer divisions by zero in OpenCL C");
  line.flag("--profile", options->profile, "End with a table of where the time went, by kernel");
  line.add("--trace", options->trace, "FILE.json", "Record a timeline in Chrome's trace format");
  line.footer("The exit status is COMMAND's.");
  return [options] { return exec(*options); };
}

} // namespace krn::tool
