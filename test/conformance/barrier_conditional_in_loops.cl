// RUN: %run_cases %s
/*!
[config]
name: uniform conditional barriers in nested loops
clc_version_min: 12
dimensions: 1

[test]
name: rows 2 cols 3 mode 1
kernel_name: k
global_size: 48 0 0
local_size: 24 0 0
arg_in: 0 buffer int[48] 92 87 98 19 33 86 81 12 41 73 21 3 52 52 9 13 16 40 60 74 57 52 26 25 40 80 87 42 42 54 11 80 66 62 51 10 26 73 31 4 25 12 10 24 32 88 97 36
arg_out: 1 buffer int[48] 0 -67 -42 -16 -63 -83 -27 -30 -73 -67 -67 -49 -22 -11 -27 -31 -56 -58 13 8 12 -68 -52 4 0 71 62 55 46 4 19 66 20 -5 19 4 2 19 28 78 87 30 31 72 78 34 34 46
arg_in: 2 int 2
arg_in: 3 int 3
arg_in: 4 int 1

[test]
name: rows 3 cols 3 mode 2
kernel_name: k
global_size: 48 0 0
local_size: 24 0 0
arg_in: 0 buffer int[48] 92 87 98 19 33 86 81 12 41 73 21 3 52 52 9 13 16 40 60 74 57 52 26 25 40 80 87 42 42 54 11 80 66 62 51 10 26 73 31 4 25 12 10 24 32 88 97 36
arg_out: 1 buffer int[48] 0 -8 8 -72 -64 -8 -16 -80 -48 -24 -72 -96 -48 -40 -88 -80 -72 -56 -32 -24 -32 -40 -64 -64 0 32 32 -8 -8 8 -40 32 24 24 8 -32 -16 32 -8 -40 -24 -40 -32 -24 -16 40 48 -8
arg_in: 2 int 3
arg_in: 3 int 3
arg_in: 4 int 2

[test]
name: rows 2 cols 2 mode 0
kernel_name: k
global_size: 48 0 0
local_size: 24 0 0
arg_in: 0 buffer int[48] 92 87 98 19 33 86 81 12 41 73 21 3 52 52 9 13 16 40 60 74 57 52 26 25 40 80 87 42 42 54 11 80 66 62 51 10 26 73 31 4 25 12 10 24 32 88 97 36
arg_out: 1 buffer int[48] 98 93 104 25 39 92 87 18 47 79 27 9 58 58 15 19 22 46 66 80 63 58 32 31 46 86 93 48 48 60 17 86 72 68 57 16 32 79 37 10 31 18 16 30 38 94 103 42
arg_in: 2 int 2
arg_in: 3 int 2
arg_in: 4 int 0

[test]
name: rows 0 cols 4 mode 3
kernel_name: k
global_size: 48 0 0
local_size: 24 0 0
arg_in: 0 buffer int[48] 92 87 98 19 33 86 81 12 41 73 21 3 52 52 9 13 16 40 60 74 57 52 26 25 40 80 87 42 42 54 11 80 66 62 51 10 26 73 31 4 25 12 10 24 32 88 97 36
arg_out: 1 buffer int[48] 0 -5 6 -73 -59 -6 -11 -80 -51 -19 -71 -89 -40 -40 -83 -79 -76 -52 -32 -18 -35 -40 -66 -67 0 40 47 2 2 14 -29 40 26 22 11 -30 -14 33 -9 -36 -15 -28 -30 -16 -8 48 57 -4
arg_in: 2 int 0
arg_in: 3 int 4
arg_in: 4 int 3
!*/

kernel void k(global const int *in, global int *out, int rows, int cols, int mode)
{
    local int ring[24];
    int l = get_local_id(0);
    int v = in[get_global_id(0)];
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < cols; c++) {
            v += r;
            if (mode & 1) {
                ring[l] = v;
                barrier(CLK_LOCAL_MEM_FENCE);
                v = ring[(l + 1) % 24];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            if (mode > c) {
                ring[l] = v;
                barrier(CLK_LOCAL_MEM_FENCE);
                v += ring[23 - l] & 7;
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            v++;
        }
    if (mode) {
        ring[l] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        v -= ring[0];
    }
    out[get_global_id(0)] = v;
}
