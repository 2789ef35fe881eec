// From a device's clock to the host's.

#include "runtime/queue/timeline.h"

namespace krn {

std::chrono::steady_clock::time_point Event::startTime() const {
  if (!command_)
    return {};
  duration(); // which waits, and refuses a queue that is not timed
  const runtime::DeviceState &device = *timeline_->device;
  ze_kernel_timestamp_result_t times{};
  KRN_ZE(zeEventQueryKernelTimestamp, command_->event, &times);

  // Level Zero does not say which of the host's clocks it reads, so we read our own.
  uint64_t unused = 0, ticksNow = 0;
  auto now = std::chrono::steady_clock::now();
  KRN_ZE(zeDeviceGetGlobalTimestamps, device.handle, &unused, &ticksNow);
  uint64_t ticksAgo = (ticksNow - times.global.kernelStart) & device.timestampMask;
  bool isAhead = ticksAgo > device.timestampMask / 2; // the two clocks of a GPU may disagree a little
  return isAhead ? now : now - std::chrono::nanoseconds(ticksAgo * device.nanosecondsPerTick);
}

} // namespace krn
