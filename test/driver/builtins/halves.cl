// Operators and short builtins on halves give what floats give, rounded, in full and in partial vectors of work-items.
// RUN: krn run %s --kernel operators --global 75 iota:75 zeros:1 --print right | FileCheck %s --check-prefix=OPERATORS
// RUN: krn run %s --kernel rows --global 11 zeros:11 zeros:55 --print out | FileCheck %s --check-prefix=ROWS
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define AS(T, expression) ({ T a = x, b = y; (half)(expression); })
#define SAME(expression) (AS(half, expression) == AS(float, expression))

// OPERATORS: right: 75
kernel void operators(global const float *in, global int *right) {
  half x = in[get_global_id(0)] * 1.37f - 50, y = in[74 - get_global_id(0)] * 0.11f + 1;
  atomic_add(right, SAME(a + b) & SAME(a - b) & SAME(a * b) & SAME(a / b) & SAME(-a) & SAME(a < b ? a : b) &
                        SAME(a > b ? a : b) & SAME(a != b) & SAME(min(a, b)) & SAME(max(a, b)) & SAME(fmin(a, b)) &
                        SAME(fmax(a, b)) & SAME(clamp(a, -b, b)) & SAME(fabs(a)) & SAME(copysign(b, a)) &
                        SAME((int)a) & SAME((uint)b) & SAME((long)a) & SAME(floor(a)));
}

// The last value of each row is live across the CPU's scatter of the first four.
// ROWS: out:{{( -inf -inf -65504 -65504 -inf)+$}}
#define ROUND(mode) (vstore_half##mode(x, 1, (half *)room), *row++ = vload_half(1, (half *)room))
kernel void rows(global const double *in, global double *out) {
  ushort room[2];
  double x = in[get_global_id(0)] - 1e300;
  global double *row = out + 5 * get_global_id(0);
  ROUND(), ROUND(_rte), ROUND(_rtz), ROUND(_rtp), ROUND(_rtn);
}
