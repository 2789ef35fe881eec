// RUN: %run_cases %s
/*!
[config]
name: streaming load and store builtins of clang
clc_version_min: 12
dimensions: 1

[test]
name: values
kernel_name: k
global_size: 37 0 0
arg_in: 0 buffer float[37] -3.0 1.0 25.0 45.0 -47.0 -36.0 32.0 44.0 -26.0 -19.0 36.0 -8.0 -23.0 32.0 -25.0 -10.0 14.0 4.0 -42.0 -48.0 36.0 25.0 33.0 3.0 31.0 -18.0 -5.0 28.0 -38.0 -20.0 -38.0 -5.0 47.0 -37.0 -12.0 -10.0 40.0
arg_in: 1 buffer float[37] repeat 0.0
arg_out: 1 buffer float[37] -5.0 3.0 51.0 91.0 -93.0 -71.0 65.0 89.0 -51.0 -37.0 73.0 -15.0 -45.0 65.0 -49.0 -19.0 29.0 9.0 -83.0 -95.0 73.0 51.0 67.0 7.0 63.0 -35.0 -9.0 57.0 -75.0 -39.0 -75.0 -9.0 95.0 -73.0 -23.0 -19.0 81.0
!*/

kernel void k(global const float *in, global float *out)
{
    size_t g = get_global_id(0);
    __builtin_nontemporal_store(__builtin_nontemporal_load(in + g) * 2 + 1, out + g);
}
