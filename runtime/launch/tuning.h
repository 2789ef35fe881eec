// What `krn tune` found best for a kernel, a device and a global size. It is kept in the disk cache.
#pragma once

#include "runtime/program/kernel.h"

namespace krn::runtime {

/// What is left out is chosen as usual.
struct Tuning {
  passes::Candidate candidate;        ///< Only its coarsening is stored.
  std::optional<ir::Size3> groupSize; ///< As LaunchFacts::groupSize.

  bool operator==(const Tuning &) const = default;
};

/// The tunings of one kernel on one device, as this process sees them. A tuning may set a group size that the kernel
/// can observe, so the answer for a global size never changes, even if the program is compiled again or the disk
/// changes.
class Tunings {
public:
  Tunings(KernelState &kernel, const DeviceState &device) : kernel_(kernel), device_(device) {}
  Tuning find(const ir::Size3 &globalSize);

private:
  struct Answers;
  KernelState &kernel_;
  const DeviceState &device_;
  std::once_flag hasAnswers_;
  std::shared_ptr<Answers> answers_;
};

/// Whether there was a cache that took it.
bool storeTuning(const KernelState &kernel, const DeviceState &device, const ir::Size3 &globalSize,
                 const Tuning &tuning);

} // namespace krn::runtime
