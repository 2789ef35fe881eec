// Intel's shuffles across two values, and its reads and writes of blocks.
// REQUIRES: foreign-producer
// RUN: for size in 8 16 32; do %foreign %s -include opencl-c.h -DSIZE=$size > %t.spv && \
// RUN:   %everywhere %t.spv --global 64 --local 64 zeros:1 zeros:128 --print 0 | FileCheck %s || exit 1; done
// CHECK: : 64{{$}}

__attribute__((intel_reqd_sub_group_size(SIZE))) kernel void check(global int *right, global uint *memory) {
  uint lane = get_sub_group_local_id();
  global uint *block = memory + 2 * SIZE * get_sub_group_id();
  intel_sub_group_block_write2(block, (uint2)(lane, SIZE + lane) * 3);
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
  uint4 halves = convert_uint4(intel_sub_group_block_read_us4((global ushort *)block));
  atomic_add(right, (block[2 * lane + 1] == 6 * lane + 3) & (intel_sub_group_block_read2(block).y == 3 * (SIZE + lane)) &
                        (halves.w == (lane % 2 ? 0 : 3 * (3 * SIZE + lane) / 2)) &
                        (intel_sub_group_shuffle_down(lane, SIZE + lane, 5) == lane + 5) &
                        (intel_sub_group_shuffle_up(lane, SIZE + lane, 3) == SIZE + lane - 3) &
                        (intel_sub_group_shuffle_xor((float2)lane, 6).y == (lane ^ 6)));
}
