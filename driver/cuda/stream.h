// Launches, copies and fills on a GPU.
#pragma once

#include "driver/backend.h"
#include "driver/cuda/api.h"

namespace krn::driver::cuda {

/// For the records of a launch's printf calls: a million lines of a few numbers each. A stream that prints pins this
/// much of the host's memory.
inline constexpr uint64_t PrintfBytes = 96 << 20;

std::unique_ptr<Stream> createStream(ContextHandle context);

} // namespace krn::driver::cuda
