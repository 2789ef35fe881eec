// Limits that are the same on every device.
#pragma once

#include <cstdint>

namespace krn::driver::api {

/// The second group is for programs that look for one that only copies. Its queues are like any other.
inline constexpr uint32_t QueueGroups = 2;
inline constexpr uint32_t MaxFillPatternBytes = 128;
inline constexpr uint32_t MaxImageSide = 65536, MaxImageSide3d = 16384, MaxImageLayers = 2048;
inline constexpr uint64_t MaxImageBufferBytes = uint64_t{1} << 30;

} // namespace krn::driver::api
