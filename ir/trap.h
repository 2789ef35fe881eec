// How `__builtin_trap` is told from the other failures of fault.h.
#pragma once

#include <cstdint>

namespace krn::ir {

/// The first detail of a trap's `fail`. An assertion's is 0.
inline constexpr uint64_t TrapDetail = 1;

} // namespace krn::ir
