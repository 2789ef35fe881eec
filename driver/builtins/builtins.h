// OpenCL's builtins, written once for both back ends.
#pragma once

#include <cstdint>

namespace llvm {
class Function;
} // namespace llvm

namespace krn::driver {

enum class Target : uint8_t { Cpu, Cuda };

/// The synchronisation scope of a fence that orders memory only for the work-items of its own group.
inline constexpr const char *GroupScope = "workgroup";

/// Replaces every `__spirv_*` call in the kernel's module, and links in the library code that this needs.
/// Afterwards every other function is internal and, unless it is cold, may be inlined; all use the C calling
/// convention; an image is a global pointer to an ImageDescriptor and a sampler is a pointer whose address is its
/// SamplerBits; atomics are relaxed LLVM instructions between any fences that they need; and the only declarations left
/// are LLVM's intrinsics and those of primitives.h. Builtins on vectors are split by lane. Throws an Error that names
/// any builtin that it does not know.
void lowerBuiltins(llvm::Function &kernel, Target target);

} // namespace krn::driver
