// Build options arrive as one string, in the compiler and in the driver.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace krn {

/// Splits the string into words as a shell would, with quotes and backslashes.
std::vector<std::string> splitOptions(std::string_view text);

} // namespace krn
