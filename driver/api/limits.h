// Limits that are the same on every device.
#pragma once

#include <cstdint>

namespace krn::driver::api {

inline constexpr uint32_t MaxFillPatternBytes = 128;
inline constexpr uint32_t MaxImageSide = 65536, MaxImageSide3d = 16384, MaxImageLayers = 2048;
inline constexpr uint64_t MaxImageBufferBytes = uint64_t{1} << 30;

} // namespace krn::driver::api
