// Sums up a timeline that KRN_PROFILE recorded.
#pragma once

#include <chrono>
#include <string>

namespace krn::tool {

/// A row for each kernel and for each kind of other work, the costliest first. `elapsed` is the whole program's time.
std::string profileTable(const std::string &path, std::chrono::duration<double, std::milli> elapsed);

} // namespace krn::tool
