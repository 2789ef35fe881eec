// Turning divergent branches into masks.
#pragma once

#include <cstdint>

namespace llvm {
class Function;
} // namespace llvm

namespace krn::driver::cpu {

class Schedule;

enum class Vectors : uint8_t { Full, MayBePartial, AsCalled };

/// Rewires the kernel to follow `schedule`, so that every branch is uniform. The code is still that of one work-item.
/// Each block starts with a Mask (calls.h), and runs only if some lane is active.
void linearise(llvm::Function &kernel, const Schedule &schedule, Vectors vectors);

} // namespace krn::driver::cpu
