// The translator ends the process on input that it does not expect, and it does not expect all that is valid. So it is
// given only a subset of SPIR-V that it is known to handle: what need not run is dropped, what has an equivalent in the
// subset is rewritten, and the rest is refused.
#pragma once

#include "driver/spirv/binary.h"
#include "driver/spirv/source_lines.h"

namespace krn::driver::spirv {

/// The instructions that the kernels need in order to run, in their order: no debug information, hints, annotations or
/// unused functions. Refuses recursion and calls of functions that the module does not define.
std::vector<const Instruction *> selectLive(const Binary &binary);

/// These refuse an instruction that is outside the subset and cannot be rewritten into it. The first takes what is
/// outside functions, and the second, which relies on it, takes the operations.
void checkDeclarations(const Binary &binary, std::span<const Instruction *const> live);
void checkOperations(const Binary &binary, std::span<const Instruction *const> live);

/// Where a pointer into a built-in variable leads. The subset has only loads of whole ones.
struct BuiltInAccess {
  Id variable = 0;
  Id lane = 0; ///< 0 for all of it.
};
std::optional<BuiltInAccess> builtInAccess(const Binary &binary, Id pointer);

/// The OpConstantSampler that `variable` holds, if it is a constant of that kind. The subset has only the sampler.
const Instruction *samplerIn(const Binary &binary, Id variable);

/// A module of the subset, for the translator.
std::vector<uint32_t> rewrite(const Binary &binary, std::span<const Instruction *const> live, const SourceLines &lines);

} // namespace krn::driver::spirv
