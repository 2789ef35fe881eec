// RUN: %run_cases %s
/*!
[config]
name: a type-generic macro made with _Generic
clc_version_min: 12
dimensions: 1

[test]
name: values
kernel_name: k
global_size: 21 0 0
arg_in: 0 buffer int[21] -54 23 510 900 -931 -712 645 897 -502 -377 738 -154 -454 655 -487 -182 287 99 -829 -945 731
arg_in: 1 buffer int[21] repeat 0
arg_out: 1 buffer int[21] 597 256 5613 9903 10244 7835 7098 9870 5525 4150 8121 1697 4997 7208 5360 2005 3160 1092 9122 10398 8044
!*/

#define MAGNITUDE(v) _Generic((v), float: fabs((float)(v)), default: abs((int)(v)))
#define CODE(v) _Generic((v), int: 1, float: 2, default: 0)

kernel void k(global const int *in, global int *out)
{
    size_t g = get_global_id(0);
    float halved = in[g] * 0.5f;
    out[g] = MAGNITUDE(in[g]) + 20 * MAGNITUDE(halved) + CODE(in[g]) + CODE(halved);
}
