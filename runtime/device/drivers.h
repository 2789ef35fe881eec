// Starting the Level Zero loader so that it sees our driver beside the system's.
#pragma once

#include <level_zero/ze_api.h>

#include <string>
#include <vector>

namespace krn::runtime {

/// Calls zeInit, and lists the drivers. If the host called it first, they are the ones that it got.
std::vector<ze_driver_handle_t> startDrivers();

} // namespace krn::runtime
