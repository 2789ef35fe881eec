// Buffers are device memory, filled and read by copies, so that no page migration is timed as part of a launch.

#include "job.h"

#include "runtime/device/access.h"
#include "runtime/program/kernel.h"

#include "crash.h"
#include "format.h"

#include <krn/error.h>

#include <llvm/ADT/StringExtras.h>

#include <cstdio>

namespace krn::tool {

using Kind = ParameterInfo::Kind;

void JobOptions::declare(CommandLine &line) {
  line.rest(words, "FILE --global X[,Y[,Z]] [OPTIONS] [BUILD OPTIONS] ARG...");
  line.add("--kernel", kernel, "NAME", "Needed when FILE has several");
  line.add("--device", device, "cpu|gpu|INDEX", "By default KRN_DEVICE, else a GPU, else the CPU");
  line.add("--global", global, "X[,Y[,Z]]", "The number of work-items", CommandLine::Required);
  line.add("--local", local, "X[,Y[,Z]]", "The group size; by default the driver suggests one");
  line.add("--offset", offset, "X[,Y[,Z]]", "The first global id");
  line.footer(std::string("FILE is OpenCL C, SPIR-V or an object file from krnc; - is standard input.\n") + InputHelp);
}

/// The words that no option took, sorted by what they are.
struct Job::Words {
  explicit Words(const std::vector<std::string> &words) {
    for (size_t at = 0; at < words.size(); ++at) {
      llvm::StringRef word = words[at];
      if (word == "--")
        continue;
      if (isOption(word)) {
        addFlag(word);
        if ((word == "-D" || word == "-U" || word == "-I" || word == "-include") && at + 1 < words.size())
          addFlag(words[++at]);
      } else if (file) {
        arguments.push_back(words[at]);
      } else {
        file = words[at];
      }
    }
    if (!file)
      throw Error("no FILE was given");
  }

  static bool isOption(llvm::StringRef word) {
    return word.consume_front("-") && !word.empty() && !llvm::isDigit(word[0]) && word[0] != '.' &&
           word.take_front(3) != "inf" && word.take_front(3) != "nan";
  }

  void addFlag(llvm::StringRef word) {
    flags += " \"";
    for (char character : word)
      flags += character == '"' || character == '\\' ? std::string{'\\', character} : std::string{character};
    flags += '"';
  }

  std::optional<std::string> file;
  std::string flags;
  std::vector<std::string> arguments;
};

static Specialise parseSpecialise(const std::string &word) {
  constexpr const char *Names[] = {"", "off", "auto", "always"};
  for (size_t index = 0; index < std::size(Names); ++index)
    if (word == Names[index])
      return Specialise(index);
  throw Error("--specialise must be off, auto or always, not '" + word + "'");
}

static Device deviceOf(const JobOptions &options) {
  return options.device.empty() ? Device::best() : Device::find(options.device);
}

/// The types of the parameters may depend on the device, and the arguments are read as those types.
static Kernel forDevice(const Kernel &kernel, const Device &device) {
  using runtime::Access;
  return Access::make<Kernel>(runtime::kernelFor(Access::state(kernel), Access::state(device)));
}

Job::Job(const JobOptions &options, QueueOptions queueOptions) : Job(options, queueOptions, Words(options.words)) {}

Job::Job(const JobOptions &options, QueueOptions queueOptions, const Words &words)
    : file(*words.file), range(parseSize(options.global, "--global"), parseSize(options.local, "--local"),
                               parseSize(options.offset, "--offset")),
      kernel(forDevice(compile(options, words), deviceOf(options))), inputs(parseInputs(kernel, words.arguments)),
      queue(deviceOf(options), queueOptions), isTimed_(queueOptions.timed), buffers_(inputs.size()),
      images_(inputs.size()) {
  for (size_t parameter = 0; parameter < inputs.size(); ++parameter)
    bind(parameter);
  reset();
}

Kernel Job::compile(const JobOptions &options, const Words &words) {
  Stopwatch stopwatch;
  Program program = Program::compileFile(
      *words.file, {.flags = words.flags, .check = options.check, .specialise = parseSpecialise(options.specialise)});
  compileMilliseconds += stopwatch.milliseconds();
  std::fputs(program.warnings().c_str(), stderr);
  if (!options.kernel.empty())
    return program.kernel(options.kernel);

  std::vector<std::string> names;
  for (const Kernel &each : program.kernels())
    names.push_back(each.info().name);
  if (names.size() != 1)
    throw Error("'" + *words.file + "' has " +
                (names.empty() ? "no kernel" : "several kernels; choose with --kernel: " + llvm::join(names, ", ")));
  return program.kernel(names[0]);
}

void Job::bind(size_t index) {
  const ParameterInfo &parameter = kernel.info().parameters[index];
  const Input &input = inputs[index];
  if (parameter.kind == Kind::Value)
    arguments_.push_back(Argument::value(input.array.bytes.data(), parameter.type));
  else if (parameter.kind == Kind::LocalPointer)
    arguments_.emplace_back(Local{input.localBytes});
  else if (parameter.kind == Kind::Sampler)
    arguments_.emplace_back(input.sampler);
  else if (parameter.kind == Kind::Image)
    arguments_.emplace_back(images_[index].emplace(queue.image(input.format, input.imageSize, parameter.imageShape)));
  else
    arguments_.emplace_back(buffers_[index] = queue.allocate<std::byte>(input.array.bytes.size()));
}

Size Job::prepare() {
  Stopwatch stopwatch;
  Size group = queue.prepare(kernel, range, arguments_);
  compileMilliseconds += stopwatch.milliseconds();
  return group;
}

Job::Times Job::launch() {
  const std::string advice =
      "It probably reached outside its buffers or used a null one; `krn run --check` finds the line";
  explainCrashes("krn: error: kernel '" + kernel.info().name + "' crashed. " + advice + "\n");
  Stopwatch stopwatch;
  Event event = queue.launchList(kernel, range, arguments_);
  try {
    event.wait();
  } catch (const DriverError &error) {
    throw Error("kernel '" + kernel.info().name + "' stopped the device: " + error.what() + ". " + advice);
  }
  return {stopwatch.milliseconds(), isTimed_ ? event.duration().count() / 1e6 : 0};
}

void Job::reset() {
  for (size_t parameter = 0; parameter < inputs.size(); ++parameter)
    if (hasContents(parameter))
      queue.copy(arguments_[parameter], inputs[parameter].array.bytes);
  queue.wait();
}

bool Job::hasContents(size_t parameter) const {
  Kind kind = kernel.info().parameters[parameter].kind;
  return kind == Kind::GlobalPointer || kind == Kind::ConstantPointer || kind == Kind::Image;
}

Array Job::contents(size_t parameter) const {
  Array array = inputs[parameter].array;
  queue.copy(array.bytes, arguments_[parameter]).wait();
  return array;
}

} // namespace krn::tool
