// The description of the CPU device.
#pragma once

#include "driver/backend.h"
#include "driver/cpu/machine.h"

namespace krn::driver::cpu {

/// With a compute unit for each core that this process may run on.
DeviceInfo describeHost(const Machine &machine);

} // namespace krn::driver::cpu
