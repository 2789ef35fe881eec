// RUN: %run_cases %s
/*!
[config]
name: several case labels reach the same join
clc_version_min: 12
dimensions: 1

[test]
name: signed char labels
kernel_name: k
global_size: 50 0 0
local_size: 25 0 0
arg_in: 0 buffer char[50] 9 32 32 120 -3 32 5 0 5 -3 120 -77 -3 32 32 120 32 -77 120 0 5 -3 47 -77 32 9 -77 64 47 120 9 -100 47 0 9 120 -77 9 -77 -3 9 64 -77 -77 -100 -3 120 0 64 -3
arg_out: 1 buffer int[50] 384 1337 836 680 -189 269 446 346 3460 2 -1155 1787 450 1408 916 1041 -851 -317 206 -640 1874 61 919 -1466 -2187 740 -1471 2097 418 1133 362 316 146 328 1219 -490 -4294 -551 -1967 1000 1348 3341 -2752 -1400 446 249 968 602 2818 643
!*/

kernel void k(global const char *in, global int *out)
{
    int g = get_global_id(0), t = 0;
    for (int i = 0; i < 4; i++) {
        char c = in[(g + i) % 50];
        int w = g;
        switch (c) {
        case -100: case 9: case 120: break;
        case -3: case 47: w = 2; break;
        case 0: continue;
        default: w = in[(g + 7) % 50] + c;
        }
        t = t * 3 + w;
    }
    out[g] = t;
}
