// Launches, copies and fills on a GPU.
#pragma once

#include "driver/backend.h"
#include "driver/cuda/api.h"

namespace krn::driver::cuda {

std::unique_ptr<Stream> createStream(ContextHandle context);

} // namespace krn::driver::cuda
