// The translator ends the process on input that it does not expect, and it does not expect all that is valid. So it is
// given only a subset of SPIR-V that it is known to handle: what need not run is dropped, what has an equivalent in the
// subset is rewritten, and the rest is refused.
#pragma once

#include "driver/spirv/binary.h"

namespace krn::driver::spirv {

/// The instructions that the kernels need in order to run, in their order: no debug information, hints, annotations or
/// unused functions. Refuses recursion and calls of functions that the module does not define.
std::vector<const Instruction *> selectLive(const Binary &binary);

/// Refuses an instruction that is outside the subset and cannot be rewritten into it.
void checkSupported(const Binary &binary, std::span<const Instruction *const> live);

/// A module of the subset, for the translator.
std::vector<uint32_t> rewrite(const Binary &binary, std::span<const Instruction *const> live);

} // namespace krn::driver::spirv
