// Names for this build of the driver and for the things that it makes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace krn::driver::api {

using Uuid = std::array<uint8_t, 16>;

Uuid uuidOf(std::string_view text);

/// Differs between any two builds of this library.
std::string_view buildId();

} // namespace krn::driver::api
