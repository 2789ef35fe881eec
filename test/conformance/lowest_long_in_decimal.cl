// RUN: %run_cases %s
/*!
[config]
name: the lowest long written as a negated decimal literal stays negative
clc_version_min: 12
dimensions: 1

[test]
name: values
kernel_name: k
global_size: 12 0 0
arg_in: 0 buffer float[12] -1.0000000150474662e+30 23.0 510.0 900.0 -931.0 -1.0000000150474662e+30 645.0 897.0 -502.0 -377.0 -1.0000000150474662e+30 -154.0
arg_in: 1 buffer long[12] repeat 0
arg_out: 1 buffer long[12] -9223372036854775808 23 510 900 -931 -9223372036854775808 645 897 -502 -377 -9223372036854775808 -154
!*/

kernel void k(global const float *in, global long *out)
{
    size_t g = get_global_id(0);
    out[g] = in[g] < -9223372036854775808 ? LONG_MIN : (long)in[g];
}
