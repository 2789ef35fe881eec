// The builtins that our frontend spells out. foreign.cl runs this file through a producer that leaves them to the driver.
// RUN: krn run %s --kernel lanes --global 1 zeros:41 1 --print 0 | FileCheck %s --check-prefix=LANES
// RUN: krn run %s --kernel memory --global 1 zeros:20 1 --print 0 | FileCheck %s --check-prefix=MEMORY

// LANES:      : 4 1 2 3 8 1 6 4
// LANES-SAME: {{^}} 5 2 3 8 -1 2 3 -4
// LANES-SAME: {{^}} -4 8 -4 0 70 0 5
// LANES-SAME: {{^}} 0 -1 0 0 -1 0 0 -1 0 0 -1 0 0 0 0 -1 1 0{{$}}
kernel void lanes(global float *out, int one) {
  float4 a = (float4)(1, 2, 3, 4) * one, b = a + 4, odd = (float4)(-0.0f, NAN, INFINITY, -1) * one;
  int4 mask = (int4)(-1, 1, 0, INT_MIN) * one;
  vstore4(shuffle(a, (uint4)(3, 0, 5, 2) * one), 0, out);
  vstore4(shuffle2(a, b, (uint4)(7, 8, 13, 3) * one), 1, out);
  vstore4(select(a, b, mask), 2, out);
  vstore4(bitselect(a, -a, as_float4(mask)), 3, out);
  vstore4(cross(a, b), 4, out);
  out[20] = dot(a, b);
  out[21] = select(0.0f, 5.0f, one - 1);
  out[22] = select(0.0f, 5.0f, one);
  vstore4(convert_float4(isnan(odd)), 0, out + 23);
  vstore4(convert_float4(signbit(odd) & ~isnan(odd)), 0, out + 27);
  vstore4(convert_float4(isinf(odd)), 0, out + 31);
  vstore4(convert_float4(isnormal(odd)), 0, out + 35);
  out[39] = any(mask);
  out[40] = all(mask);
}

// MEMORY: : 0 0 0 1 2 3 0 2 3 0 2050 -2048 0.5 0 0 0 2050 -2048 0.5 7{{$}}
kernel void memory(global float *out, int one) {
  vstore3((float3)(1, 2, 3), one, out);
  vstore3(vload3(one, out + 1), 0, out + 7);
  local ushort4 room[2];
  room[0] = room[1] = (ushort4)(0, 0, 0, 0x4700);
  local half *halves = (local half *)room;
  vstorea_half3_rtp((float3)(2048.5f, -2049.5f, 0.5f) * one, one, halves);
  vstore3(vloada_half3(one, halves), 0, out + 10);
  vstore3(vload_half3(0, halves), 0, out + 13);
  vstore4(vload_half4(one, halves), 4, out);
}
