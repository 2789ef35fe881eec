// From a kernel to machine code.
#pragma once

#include "driver/cpu/prepare/toolchain.h"
#include "driver/kernel_info.h"

namespace krn::driver {
class Program;
}

namespace krn::driver::cpu {

/// The result defines the symbols of abi.h.
std::string compileKernel(const Program &program, const KernelInfo &kernel, Machine machine, Output output);

} // namespace krn::driver::cpu
