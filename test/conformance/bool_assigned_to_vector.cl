// RUN: %run_cases %s
/*!
[config]
name: a bool assigned to an integer vector sets every bit
clc_version_min: 12
dimensions: 1

[test]
name: values
kernel_name: k
global_size: 13 0 0
arg_in: 0 buffer int[52] -54 23 510 900 -931 -712 645 897 -502 -377 738 -154 -454 655 -487 -182 287 99 -829 -945 731 507 675 76 635 -341 -95 576 -753 -394 -752 -94 953 -732 -234 -194 807 -594 4 -476 -961 500 -876 -440 -4 -30 -767 961 498 923 -816 449
arg_in: 1 buffer int[52] repeat 0
arg_in: 2 buffer ulong[26] repeat 0
arg_out: 1 buffer int[52] 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 287 99 -829 -945 731 507 675 76 635 -341 -95 576 0 0 0 0 953 -732 -234 -194 807 -594 4 -476 0 0 0 0 0 0 0 0 498 923 -816 449
arg_out: 2 buffer ulong[26] 18446744073709551615 18446744073709551615 0 0 18446744073709551615 18446744073709551615 18446744073709551615 18446744073709551615 18446744073709551615 18446744073709551615 18446744073709551615 18446744073709551615 18446744073709551615 18446744073709551615 0 0 0 0 0 0 0 0 0 0 18446744073709551615 18446744073709551615
!*/

kernel void k(global const int4 *in, global int4 *out, global ulong2 *odd)
{
    size_t g = get_global_id(0);
    bool keep = in[g].x > 0;
    int4 mask = keep;
    out[g] = in[g] & mask;
    odd[g] = (bool)(in[g].y & 1);
}
