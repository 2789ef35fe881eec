// RUN: %run_cases %s
/*!
[config]
name: padded struct passed by value and changed per item
clc_version_min: 12
dimensions: 1

[test]
name: each item has its own copy
kernel_name: k
global_size: 40 0 0
local_size: 20 0 0
arg_out: 0 buffer long[40] 4886719664 4886720666 4886719670 4886720667 4886719672 4886720679 4886719670 4886720678 4886719688 4886720673 4886719684 4886720697 4886719676 4886720690 4886719706 4886720679 4886719696 4886720715 4886719682 4886720702 4886719724 4886720685 4886719708 4886720733 4886719688 4886720714 4886719742 4886720691 4886719720 4886720751 4886719694 4886720726 4886719760 4886720697 4886719732 4886720769 4886719700 4886720738 4886719778 4886720703
arg_in: 1 int8 1431655931 1431655765 591751049 1 -1310420 1431633927 1000 1431655765
arg_in: 2 char 11
!*/

/* The 32 bytes of the struct, padding included, are supplied as an int8 (little endian). */
typedef struct { char tag; long base; short tap[3]; int gain; } setup;

long fold(setup s)
{
    s.gain *= 2;
    return s.gain;
}

kernel void k(global long *out, setup s, char after)
{
    int g = get_global_id(0);
    s.tap[g % 3] += g;
    long gain = (g & 1) ? fold(s) : s.gain;
    out[g] = s.tag + s.base + s.tap[0] + 2 * s.tap[1] + 3 * s.tap[2] + gain + (long)sizeof s + after;
}
