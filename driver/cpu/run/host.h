// The description of the CPU device.
#pragma once

#include "driver/backend.h"
#include "driver/cpu/machine.h"
#include "driver/cpu/run/cores.h"

namespace krn::driver::cpu {

/// With a compute unit for each thread.
DeviceInfo describeHost(const Machine &machine, const Cores &cores);

} // namespace krn::driver::cpu
