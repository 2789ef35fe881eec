// The group size of a launch that leaves it open, for a kernel that can observe it.
#pragma once

#include "ir/function.h"

#include <krn/device.h>

namespace krn::runtime {

/// A driver's suggestion depends on the compiled code, and so differs between the variants of one kernel. This depends
/// on nothing but its arguments, so a host can size its partial results by it. It divides `globalSize`.
ir::Size3 usualGroupSize(const DeviceInfo &device, const ir::Size3 &globalSize);

inline bool divides(const ir::Size3 &group, const ir::Size3 &global) {
  return global[0] % group[0] == 0 && global[1] % group[1] == 0 && global[2] % group[2] == 0;
}

} // namespace krn::runtime
