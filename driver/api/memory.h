// The allocations of every context.
#pragma once

#include "driver/api/context.h"

namespace krn::driver::api {

/// Refuses a null pointer, a range that runs out of the allocation in which it starts, and a GPU's own memory on the
/// CPU. An address in no allocation is taken to be the program's own memory.
void checkAccess(const DeviceObject &device, const void *start, uint64_t bytes);

void freeAll(const Context &context) noexcept;

} // namespace krn::driver::api
