// RUN: %run_cases %s
/*!
[config]
name: a loop with two entries built from goto
clc_version_min: 12
dimensions: 1

[test]
name: items enter at different labels
kernel_name: k
global_size: 42 0 0
local_size: 21 0 0
arg_in: 0 buffer int[42] 183 139 14 144 116 63 23 98 82 17 21 156 200 95 33 55 10 10 63 33 7 27 175 32 66 121 110 142 144 65 43 199 198 119 198 47 35 11 49 28 132 90
arg_out: 1 buffer int[42] 184 142 136 -1181 -963 318 24 400 342 54 126 -1289 402 196 78 496 126 150 64 72 48 138 750 -1217 134 124 -903 -1169 -1205 -1217 44 202 -1607 258 -1637 -929 36 28 216 258 -1109 -1541
!*/

kernel void k(global const int *in, global int *out)
{
    int g = get_global_id(0), x = in[g], fuel = g % 6 + 1;
    if (x & 1)
        goto add;
grow:
    x = x * 2 + 1;
    if (x > 900)
        goto too_big;
add:
    x += fuel;
    if (--fuel == 0)
        goto done;
    if (x % 3 == 0)
        goto add;
    goto grow;
too_big:
    x = -x;
done:
    out[g] = x;
}
