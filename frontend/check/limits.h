// Limits far above what real code needs, which keep the frontend within a thread's stack and a host's memory.
#pragma once

#include <cstdint>

namespace krn::frontend {

/// Of brackets, statements, operands and types within one another. Chains of binary operators, `else if` and labels
/// do not nest.
inline constexpr unsigned maxNesting = 512;
inline constexpr unsigned maxAlignment = 1U << 15;
inline constexpr uint64_t maxTypeBytes = uint64_t(1) << 36;
inline constexpr uint64_t maxVariableBytes = uint64_t(1) << 26;
inline constexpr uint64_t maxRepeatedSteps = 1U << 22; ///< The values that range designators give one variable.

} // namespace krn::frontend
