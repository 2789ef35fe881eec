// What `krn tune` found best for a kernel, a device and a global size. It is kept in the disk cache.
#pragma once

#include "runtime/program/kernel.h"

namespace krn::runtime {

/// What is left out is chosen as usual.
struct Tuning {
  std::optional<ir::Size3> coarsening;
  std::optional<ir::Size3> groupSize; ///< As LaunchFacts::groupSize.
};

Tuning loadTuning(const KernelState &kernel, const DeviceState &device, const ir::Size3 &globalSize);
/// Whether there was a cache that took it.
bool storeTuning(const KernelState &kernel, const DeviceState &device, const ir::Size3 &globalSize,
                 const Tuning &tuning);

} // namespace krn::runtime
