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

// i32 (i32 value, i32 from, i1 isWhole), convergent: the value of the sub-group's work-item `from`, modulo the largest
// size, or anything if that one is not active. The constant `isWhole` promises that all make the call.
inline constexpr std::string_view SubGroupShuffle = "krn.sub_group_shuffle";

// i64 (i1), convergent: a bit for each active work-item of the sub-group whose operand is true.
inline constexpr std::string_view SubGroupBallot = "krn.sub_group_ballot";

// i1 (generic pointer): which memory it points to.
inline constexpr std::string_view IsLocal = "krn.is_local", IsPrivate = "krn.is_private";

// i32 (i32, i32): the dot product of the four bytes of each. In a mixed one, the first has the signed bytes.
inline constexpr std::string_view DotPrefix = "krn.math.dot_", SignedDot = "krn.math.dot_signed",
                                  MixedDot = "krn.math.dot_mixed", UnsignedDot = "krn.math.dot_unsigned";

// A global pointer (): the block of the program's variables (spirv/variables.h).
inline constexpr std::string_view Variables = "krn.variables";

// A global pointer (): this launch's printf buffer, which printf_buffer.h lays out and formats.
inline constexpr std::string_view PrintfBuffer = "krn.printf_buffer";

// A pure function of scalars. Except for the dot products, these are for the CPU only: math_library.h provides those
// such as `krn.math.lgamma.f32` at several widths.
inline constexpr std::string_view MathPrefix = "krn.math.";

} // namespace krn::driver::primitive
