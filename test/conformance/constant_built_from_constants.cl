// RUN: %run_cases %s
/*!
[config]
name: a constant table whose rows are other constant structs
clc_version_min: 12
dimensions: 1

[test]
name: values
kernel_name: k
global_size: 13 0 0
arg_in: 0 buffer int[13] -54 23 510 900 -931 -712 645 897 -502 -377 738 -154 -454
arg_in: 1 buffer int[13] repeat 0
arg_out: 1 buffer int[13] -47 107 1939 907 107 -1727 652 107 -1097 -370 107 -53 -447
!*/

typedef struct { int slope, lift; } line;
typedef struct { line l; int tag; } entry;

constant int usual = 7;
constant line same = {1, 0}, flat = {0, 1};
constant entry table[] = {{same, usual}, {flat, usual}, {{3, 4}, usual + 2}};

kernel void k(global const int *in, global int *out)
{
    size_t g = get_global_id(0);
    entry e = table[g % 3];
    out[g] = e.l.slope * in[g] + e.l.lift * 100 + e.tag;
}
