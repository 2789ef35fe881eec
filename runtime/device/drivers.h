// Starting the Level Zero loader so that it sees our driver beside the system's.
#pragma once

#include <level_zero/ze_api.h>

#include <string>
#include <vector>

namespace krn::runtime {

/// Calls zeInit the first time, and lists the drivers. If the host called it first, they are the ones that it got.
const std::vector<ze_driver_handle_t> &startedDrivers();

/// Why our driver lists no GPU, in a line that starts with the vendor's name; otherwise empty.
std::string missingDevices();

} // namespace krn::runtime
