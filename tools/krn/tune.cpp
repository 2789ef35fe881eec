// krn tune: searches the coarsenings and the group sizes, one after the other.

#include "job.h"
#include "runtime/launch/checks.h"
#include "runtime/launch/dispatcher.h"

#include <algorithm>
#include <cstdio>

namespace krn::tool {
namespace {

using runtime::describeSize;
using runtime::Tuning;

std::string describe(const Tuning &tuning) {
  const std::optional<ir::Size3> &factors = tuning.candidate.coarsening;
  return "coarsening " + (factors ? describeSize(*factors) : "as usual") + ", groups " +
         (tuning.groupSize ? "of " + describeSize(*tuning.groupSize) : "as usual");
}

/// Every pair of the factors, one for each of the first two dimensions, whose product is within the bounds.
std::vector<ir::Size3> shapes(const ir::Size3 &extent, std::initializer_list<uint64_t> factors, uint64_t least,
                              uint64_t most) {
  std::vector<ir::Size3> found;
  for (uint64_t y : factors)
    for (uint64_t x : factors)
      if (x <= extent[0] && y <= extent[1] && x * y >= least && x * y <= most)
        found.push_back({x, y, 1});
  return found;
}

class Tuner {
public:
  Tuner(Job &job, unsigned repeat)
      : job_(job), repeat_(repeat), kernel_(*runtime::Access::state(job.kernel)),
        dispatcher_(runtime::Dispatcher::of(kernel_, runtime::Access::state(job.queue.device()))) {}

  int run() {
    usualTime_ = bestTime_ = measure({});
    expected_ = outputs();
    std::fprintf(stderr, "%s: %.4f ms\n", describe({}).c_str(), usualTime_);
    job_.reset();
    job_.launch();
    if (outputs() != expected_)
      throw Error("two identical launches gave different results, so tunings cannot be checked against each other");

    // A kernel that can observe its group is coarsened within it, so there the group comes first.
    bool observesGroup = kernel_.summary().observesGroup;
    if (observesGroup && !job_.range.group.rank() && !kernel_.info.requiredGroupSize.rank()) {
      auto [x, y, z] = job_.prepare().padded();
      tryGroupSizes(x * y * z); // a larger group might overrun its local arrays
    }
    tryCoarsenings();
    if (!observesGroup)
      tryGroupSizes(job_.queue.device().info().maxGroupItems);
    return finish();
  }

private:
  void tryCoarsenings() {
    std::vector<Tuning> candidates;
    for (const ir::Size3 &factors : shapes(job_.range.global.padded(), {1, 2, 4, 8, 16}, 1, 32))
      candidates.push_back({{.coarsening = factors}, best_.groupSize});
    tryAll(candidates);
  }

  void tryGroupSizes(uint64_t maxItems) {
    ir::Size3 global = job_.range.global.padded();
    std::vector<Tuning> candidates;
    for (const ir::Size3 &group :
         shapes(global, {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}, 32, std::min<uint64_t>(maxItems, 1024)))
      if (global[0] % group[0] == 0 && global[1] % group[1] == 0)
        candidates.push_back({best_.candidate, group});
    tryAll(candidates);
  }

  /// The median time.
  double measure(const Tuning &tuning) {
    dispatcher_.impose(tuning);
    job_.prepare();
    std::vector<double> times;
    for (unsigned launch = 0; launch < repeat_; ++launch) {
      job_.reset();
      times.push_back(job_.launch().device);
      if (times.size() >= 2 && std::ranges::min(times) > 3 * bestTime_)
        break;
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  std::vector<std::vector<std::byte>> outputs() const {
    std::vector<std::vector<std::byte>> all;
    for (size_t parameter = 0; parameter < job_.inputs.size(); ++parameter)
      if (job_.hasContents(parameter) && kernel_.mayWrite(parameter))
        all.push_back(job_.contents(parameter).bytes);
    return all;
  }

  void tryAll(const std::vector<Tuning> &candidates) {
    for (const Tuning &tuning : candidates) {
      std::fprintf(stderr, "[%zu/%zu] %s: ", &tuning - candidates.data() + 1, candidates.size(),
                   describe(tuning).c_str());
      std::fprintf(stderr, "%s\n", attempt(tuning).c_str());
    }
  }

  std::string attempt(const Tuning &tuning) {
    double time = 0;
    try {
      time = measure(tuning);
    } catch (const DriverError &error) {
      if (error.result() == ZE_RESULT_ERROR_DEVICE_LOST)
        throw;
      return error.what();
    }
    if (outputs() != expected_)
      return "rejected, because its results differ";
    // A win within the noise is no reason to leave the usual choice.
    if (time < 0.97 * bestTime_) {
      bestTime_ = time;
      best_ = tuning;
    }
    char text[32];
    std::snprintf(text, sizeof(text), "%.4f ms", time);
    return text;
  }

  int finish() {
    std::printf("best: %s: %.4f ms, %.2fx the usual speed\n", describe(best_).c_str(), bestTime_,
                usualTime_ / bestTime_);
    if (!runtime::storeTuning(kernel_, *dispatcher_.device, job_.range.global.padded(), best_))
      throw Error("the result was not stored: the cache is off, or cannot be written");
    std::printf("stored for launches of %s work-items on %s\n", describeSize(job_.range.global.padded()).c_str(),
                job_.queue.device().info().name.c_str());
    return 0;
  }

  Job &job_;
  unsigned repeat_;
  runtime::KernelState &kernel_;
  runtime::Dispatcher &dispatcher_;
  std::vector<std::vector<std::byte>> expected_;
  Tuning best_;
  double usualTime_ = 0, bestTime_ = std::numeric_limits<double>::infinity();
};

struct TuneOptions {
  JobOptions job;
  unsigned repeat = 5;
};

} // namespace

Action tuneCommand(CommandLine &line) {
  auto options = std::make_shared<TuneOptions>();
  options->job.declare(line);
  options->job.specialise = "always";
  line.add("--repeat", options->repeat, "N", "Launches for each candidate; 5 by default");
  return [options] {
    if (options->repeat == 0)
      throw Error("--repeat must be at least 1");
    Job job(options->job, {.timed = true});
    if (!runtime::Access::state(job.kernel)->function)
      throw Error("SPIR-V cannot be tuned: give the source");
    return Tuner(job, options->repeat).run();
  };
}

} // namespace krn::tool
