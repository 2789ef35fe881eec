// From a kernel to machine code.
#pragma once

#include "driver/cpu/machine.h"
#include "driver/kernel_info.h"

namespace krn::driver {
class Program;
}

namespace krn::driver::cpu {

enum class Output : uint8_t { Object, Assembly };

/// The result defines the symbols of abi.h.
std::string compileKernel(const Program &program, const KernelInfo &kernel, const Machine &machine, Output output);

} // namespace krn::driver::cpu
