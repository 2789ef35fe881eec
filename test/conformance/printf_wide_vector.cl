// UNSUPPORTED: sanitized
// RUN: %run_cases %s | FileCheck %s --match-full-lines --implicit-check-not={{.}}
/*!
[config]
name: one item prints wide vectors followed by scalars
clc_version_min: 12
dimensions: 1

[test]
name: printf succeeds in one item only
kernel_name: k
global_size: 40 0 0
local_size: 20 0 0
arg_out: 0 buffer int[40] 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 1 7 7
arg_in: 1 int 37
!*/

// CHECK: 37: 37,38,39,40,41,42,43,44 | 25,ff,0 | 9.25,-1.50 | end -5000000000
// CHECK-NEXT: 1 passed, 0 failed
kernel void k(global int *out, int who)
{
    int g = get_global_id(0), status = 7;
    if (g == who)
        status = printf("%d: %v8lu | %v3hhx | %.2v2hlf | %s %ld\n", g,
                        (ulong8)(0, 1, 2, 3, 4, 5, 6, 7) + (ulong)g, (uchar3)(g, 255, 0),
                        (float2)(g * 0.25f, -1.5f), "end", -5000000000L);
    out[g] = g == who ? status >= 0 : status;
}
