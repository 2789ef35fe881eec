// RUN: %run_cases %s
/*!
[config]
name: bool and char values carried round a divergent loop
clc_version_min: 12
dimensions: 1

[test]
name: zero to six trips
kernel_name: k
global_size: 66 0 0
local_size: 33 0 0
arg_in: 0 buffer int[66] 47 6 -52 -30 69 -88 -1 48 68 98 -60 4 -87 -30 98 111 -37 109 40 111 23 -84 43 70 59 64 54 55 17 114 72 -89 71 -52 45 -111 15 -72 -26 -20 -66 19 9 60 -42 88 0 41 -75 120 111 -86 -88 -50 105 -114 25 51 113 -101 105 79 -77 -34 -50 -58
arg_out: 1 buffer int[66] 752 1328 -426 1382 -698 -1978 1766 768 -1776 1851 -618 -1722 331 1990 1568 -1088 571 1344 -1093 619 -53 -1344 1920 -512 544 1856 -1168 1435 272 -1040 971 -474 -602 379 -1626 -1776 1472 -1066 -645 -1034 534 651 144 -1904 75 1008 -901 1526 -1738 1920 -1088 -1514 -346 -1546 27 1846 400 -2048 1435 -277 54 -1162 1670 -544 -1589 -1093
!*/

kernel void k(global const int *in, global int *out)
{
    int g = get_global_id(0);
    bool odd = false, seen = false;
    uchar c = (uchar)in[g];
    for (int i = 0; i < g % 7; i++) {
        int x = in[(g + i) % 66];
        bool neg = x & 0x100;
        if (neg > odd)
            seen = true;
        odd ^= neg;
        c += odd ? x : 77;
    }
    out[g] = as_char(c) * 16 + odd + 2 * seen + 4 * (odd < seen) + 8 * (odd * seen);
}
