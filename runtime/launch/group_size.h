// The group size of a launch that leaves it open, for a kernel that can observe it.
#pragma once

#include "ir/function.h"

#include <krn/device.h>

namespace krn::runtime {

/// A driver's suggestion depends on the compiled code, and so differs between the variants of one kernel. This depends
/// on nothing but its arguments, so a host can size its partial results by it. It divides `globalSize`.
ir::Size3 usualGroupSize(const DeviceInfo &device, const ir::Size3 &globalSize);

} // namespace krn::runtime
