// RUN: %run_cases %s
/*!
[config]
name: a cold path that ends in a trap builtin, next to a barrier
clc_version_min: 12
dimensions: 1

[test]
name: values
kernel_name: k
global_size: 40 0 0
local_size: 8 0 0
arg_in: 0 buffer int[40] 236 255 377 475 17 72 411 474 124 155 434 211 136 413 128 204 321 274 42 13 432 376 418 269 408 164 226 394 61 151 62 226 488 67 191 201 451 101 251 131
arg_in: 1 buffer int[40] repeat 0
arg_out: 1 buffer int[40] 1423 1234 217 52 1426 1132 766 709 613 385 1240 409 634 1303 466 373 808 1255 1129 1297 40 127 823 964 679 187 454 184 1183 679 493 1225 394 754 304 1354 604 574 202 1465
!*/

__attribute__((noinline)) void give_up(void) { __builtin_trap(); }

kernel void k(global const int *in, global int *out)
{
    local int row[8];
    int l = get_local_id(0), g = get_global_id(0);
    if (in[g] < 0)
        give_up();
    row[l] = in[g] * 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = row[7 - l] + 1;
}
