// A Level Zero driver that runs kernels on our CPU driver, but behaves as Intel's GPU driver does where that matters.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

struct MockGpu {
  /// Called with each SPIR-V module. Any text that it returns fails the build, and becomes the log.
  std::function<std::string(const std::vector<uint32_t> &)> onBuild;
  std::atomic<int> launchesNotWaitedFor = 0; ///< Their printf output would not have appeared.
  std::atomic<int> fillPatternsKept = 0;     ///< Only destroying a list frees those of its fills.
  std::atomic<int> hostAllocations = 0;      ///< The device has no atomics on these.
  std::atomic<bool> lastLaunchHadIndirectAccess = false;
};
