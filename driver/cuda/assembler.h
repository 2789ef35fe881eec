// NVIDIA's assembler, which is part of its driver.
#pragma once

#include "driver/cuda/context.h"

#include <string>

namespace krn::driver::cuda {

/// Machine code (a cubin) for the context's GPU. `entry` names the kernel's function.
std::string assemble(ContextHandle context, const std::string &ptx, const std::string &entry);

/// NVIDIA's driver loads its assembler at first need, which takes longer than assembling a small kernel. This has
/// another thread see to that, while the host fills its buffers.
void preloadAssembler(ContextHandle context);

bool isCubin(std::string_view code);

} // namespace krn::driver::cuda
