// RUN: %run_cases %s
/*!
[config]
name: three-component vectors packed in memory and padded in structs
clc_version_min: 12
dimensions: 1

[test]
name: offset by one element
kernel_name: k
global_size: 35 0 0
local_size: 35 0 0
arg_in: 0 buffer int[106] -27 2 19 -74 -82 48 21 -45 -97 80 88 36 -82 93 41 60 -12 83 -96 -54 -28 -24 56 -74 -99 -89 -45 92 -47 59 4 77 54 -79 50 -7 -27 14 -87 68 -64 60 -3 44 2 1 -34 -99 18 -76 49 26 -18 -41 99 -48 -25 16 -13 -2 -47 60 -86 -10 -65 -76 92 -5 -94 95 -69 23 -38 39 -63 -24 99 87 -98 -64 75 -6 -10 36 -62 -95 -41 11 35 15 -36 1 0 77 38 80 -25 30 56 67 84 -24 59 96 98 -78
arg_in: 1 buffer int[107] -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7 -7
arg_out: 1 buffer int[107] -7 -74 4 19 22 -164 47 -7 -7 -7 -79 176 33 64 186 37 -91 -24 78 -7 -7 -7 -92 112 -81 100 -178 -53 13 -94 50 -7 -7 -7 -16 100 -18 80 28 -99 10 -128 47 -7 -7 -7 33 -68 -114 42 -152 33 116 -36 -58 -7 -7 -7 -28 -26 -21 10 120 -106 113 -130 -97 -7 -7 -7 -15 -138 0 0 78 -87 -73 198 62 -7 -7 -7 -35 -20 9 39 -190 -69 -7 70 -14 -7 -7 -7 6 76 49 99 60 24 92 168 -57 -7 -7 -7 -7
arg_out: 2 buffer int[7] 16 4 4 48 16 32 40
!*/

typedef struct { char id; int3 pos; short3 dir; uchar3 rgb; } body;

kernel void k(global const int *in, global int *out, global int *layout)
{
    int g = get_global_id(0);
    body b[2];
    b[g & 1].pos = vload3(g, in + 1);
    int3 p = b[g & 1].pos;
    if (g % 4 != 2)
        vstore3(p.zxy * (int3)(1, 2, 1) + (int3)(g, 0, -g), g, out + 1);
    if (g == 0) {
        layout[0] = sizeof(int3);
        layout[1] = sizeof(uchar3);
        layout[2] = vec_step(short3);
        layout[3] = sizeof(body);
        layout[4] = (char *)&b[0].pos - (char *)&b[0];
        layout[5] = (char *)&b[0].dir - (char *)&b[0];
        layout[6] = (char *)&b[0].rgb - (char *)&b[0];
    }
}
