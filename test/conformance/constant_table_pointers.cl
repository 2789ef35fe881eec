// RUN: %run_cases %s
/*!
[config]
name: constant tables that point at other constant tables
clc_version_min: 12
dimensions: 1

[test]
name: three levels
kernel_name: k
global_size: 36 0 0
local_size: 12 0 0
arg_out: 0 buffer int[36] 207 350 10 203 359 81 208 350 100 207 359 1 210 350 10 198 359 81 212 350 100 199 359 1 216 350 10 201 359 81 207 350 100 203 359 1
!*/

typedef struct { constant short *values; uchar count; char scale; char name[4]; } row;

constant short primes[] = { 2, 3, 5, 7, 11 };
constant short sparse[4] = { 9, 8 };
constant row rows[3] = {
    { primes, 5, 1, "ab" },
    { &primes[2], 3, -2, "xyz" },
    { .values = sparse, .count = 4, .scale = 10 },
};
constant row *constant ends[2] = { rows + 2, rows };

kernel void k(global int *out)
{
    int g = get_global_id(0);
    constant row *r = &rows[g % 3];
    int t = r->values[g % r->count] * r->scale;
    for (constant char *p = r->name; *p; p++)
        t += *p;
    out[g] = t + ends[g & 1]->scale;
}
