// The choice of a group size for a launch on a GPU.
#pragma once

#include "driver/kernel_info.h"

namespace krn::driver::cuda {

/// What a kernel's registers and local memory allow on one device.
struct Occupancy {
  uint32_t multiprocessors = 1;
  Size3 maxGroupSize{1, 1, 1};
  /// How many groups of 1, 2, 3... warps fit on a multiprocessor at once, up to the largest group that can run.
  std::vector<uint32_t> residentGroups;
};

/// Divides `globalSize` in each dimension.
Size3 chooseGroupSize(Size3 globalSize, const Occupancy &occupancy);

} // namespace krn::driver::cuda
