// The functions that lowerBuiltins leaves for a back end to implement, by name.
#pragma once

#include <string_view>

namespace krn::driver::primitive {

// i64 (i32 dimension), where the dimension is the constant 0, 1 or 2.
inline constexpr std::string_view GlobalId = "krn.global_id", LocalId = "krn.local_id", GroupId = "krn.group_id",
                                  LocalSize = "krn.local_size", NumGroups = "krn.num_groups",
                                  GlobalOffset = "krn.global_offset";

// void (), convergent. Each orders all memory.
inline constexpr std::string_view Barrier = "krn.barrier", SubGroupBarrier = "krn.sub_group_barrier";

// i32 (). The size is that of this sub-group, whose work-items are numbered from 0 with no gaps.
inline constexpr std::string_view SubGroupSize = "krn.sub_group_size", MaxSubGroupSize = "krn.max_sub_group_size",
                                  NumSubGroups = "krn.num_sub_groups", SubGroupId = "krn.sub_group_id",
                                  SubGroupLocalId = "krn.sub_group_local_id";

// i32 (i32 value, i32 from), convergent: the value of the sub-group's work-item `from`, or anything if there is none.
// Broadcasts, reductions and scans are built on it.
inline constexpr std::string_view SubGroupShuffle = "krn.sub_group_shuffle";

// A global pointer (): this launch's printf buffer, which printf_buffer.h lays out and formats.
inline constexpr std::string_view PrintfBuffer = "krn.printf_buffer";

// CPU only: a pure function of scalars, such as `krn.math.lgamma.f32`, which math_library.h provides at several widths.
inline constexpr std::string_view MathPrefix = "krn.math.";

} // namespace krn::driver::primitive
