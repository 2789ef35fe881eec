// Whether a launch makes sense. Each check throws an Error that names the kernel and says why not.
#pragma once

#include "runtime/device/access.h"

namespace krn::runtime {

void checkArguments(KernelState &kernel, const DeviceState &device, std::span<const Operand> arguments);
void checkRange(const KernelInfo &kernel, const DeviceInfo &device, const Range &range);

/// What the address of an array must be a multiple of.
size_t alignmentOf(const ParameterInfo &parameter);

/// `1024 x 768`: the first `rank` numbers, and any later ones up to the last that is not 1.
std::string describeSize(const std::array<uint64_t, 3> &size, unsigned rank = 1);

} // namespace krn::runtime
