// Starting the Level Zero loader so that it sees our driver beside the system's.
#pragma once

#include <level_zero/ze_api.h>

#include <string>
#include <vector>

namespace krn::runtime {

/// The variable that names the loader's drivers, and the value that we give it.
inline constexpr const char *DriverListVariable = "ZE_ENABLE_ALT_DRIVERS";
std::string driverList();

/// Calls zeInit the first time, and lists the drivers. If the host called it first, they are the ones that it got.
const std::vector<ze_driver_handle_t> &startedDrivers();

/// Why our driver lists no GPU, or not all, in lines that start with the vendor's name.
std::string missingNvidiaDevices();
/// The like for Intel's driver, given that it lists none.
std::string missingIntelDevices();

/// Keeps our driver from recording in KRN_PROFILE's file what its caller records there.
void stopDriversProfile();

} // namespace krn::runtime
