// RUN: %run_cases %s
/*!
[config]
name: whole groups return before a barrier and single items after it
clc_version_min: 12
dimensions: 1

[test]
name: skip 1 limit 53
kernel_name: k
global_size: 60 0 0
local_size: 20 0 0
arg_in: 0 buffer int[60] 85 39 85 6 4 25 29 66 65 90 2 21 4 86 96 68 18 40 17 54 36 14 50 13 28 31 26 29 13 39 17 72 50 18 83 11 58 63 1 23 25 82 40 52 13 38 27 47 80 39 19 87 93 13 1 36 8 50 48 95
arg_in: 1 buffer int[60] -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1
arg_out: 1 buffer int[60] 5400 1701 4002 1803 6804 9605 8606 407 2108 209 9010 6511 6612 2913 2514 415 616 8517 3918 8519 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 9540 4841 5042 843 3644 145 1346 9347 8748 1949 3950 8051 4752 -1 -1 -1 -1 -1 -1 -1
arg_in: 2 uint 1
arg_in: 3 uint 53

[test]
name: skip 7 limit 41
kernel_name: k
global_size: 60 0 0
local_size: 20 0 0
arg_in: 0 buffer int[60] 85 39 85 6 4 25 29 66 65 90 2 21 4 86 96 68 18 40 17 54 36 14 50 13 28 31 26 29 13 39 17 72 50 18 83 11 58 63 1 23 25 82 40 52 13 38 27 47 80 39 19 87 93 13 1 36 8 50 48 95
arg_in: 1 buffer int[60] -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1
arg_out: 1 buffer int[60] 5400 1701 4002 1803 6804 9605 8606 407 2108 209 9010 6511 6612 2913 2514 415 616 8517 3918 8519 2320 121 6322 5823 1124 8325 1826 5027 7228 1729 3930 1331 2932 2633 3134 2835 1336 5037 1438 3639 9540 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1
arg_in: 2 uint 7
arg_in: 3 uint 41
!*/

kernel void k(global const int *in, global int *out, uint skip, uint n)
{
    local int stage[20];
    if (get_group_id(0) == skip)
        return;
    if (get_local_id(0) >= 20)
        return;
    stage[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) >= n)
        return;
    out[get_global_id(0)] = stage[19 - get_local_id(0)] * 100 + (int)get_global_id(0);
}
