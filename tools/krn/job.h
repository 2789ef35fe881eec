// A launch that the command line describes, set up on its device: what `krn run` and `krn tune` share.
#pragma once

#include "commands.h"
#include "input.h"

#include <krn/queue.h>

namespace krn::tool {

struct JobOptions {
  void declare(CommandLine &line);

  std::vector<std::string> words; ///< The file, the build options and the ARGs.
  std::string kernel, device, global, local, offset;
  std::string specialise;
  bool check = false;
};

class Stopwatch {
public:
  double milliseconds() const { return std::chrono::duration<double, std::milli>(Clock::now() - start_).count(); }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

class Job {
public:
  struct Times {
    double host, device; ///< In milliseconds. The device's is 0 unless the job is timed.
  };

  /// Compiles as far as IR, reads the ARGs and copies them to the device.
  Job(const JobOptions &options, QueueOptions queueOptions);

  /// Compiles the native code for the next launch, and gives its group size.
  Size prepare();
  Times launch();
  /// Gives every buffer and image its first contents again.
  void reset();
  /// Whether the parameter is a buffer or an image.
  bool hasContents(size_t parameter) const;
  Array contents(size_t parameter) const;

  double compileMilliseconds = 0;
  const std::string file;
  const Range range;
  const Kernel kernel;
  const std::vector<Input> inputs;
  const Queue queue;

private:
  struct Words;
  Job(const JobOptions &options, QueueOptions queueOptions, const Words &words);
  Kernel compile(const JobOptions &options, const Words &words);
  void bind(size_t parameter);

  bool isTimed_;
  // An Argument refers to these, so they never move.
  std::vector<Memory> buffers_;
  std::vector<std::optional<Image>> images_;
  std::vector<Argument> arguments_;
};

} // namespace krn::tool
