// RUN: krn run %s --kernel ints --global 1000 zeros:9 --print v | FileCheck %s --check-prefix=INTS
// RUN: krn run %s --kernel longs --global 1000 zeros:5 --print v | FileCheck %s --check-prefix=LONGS
// RUN: krn run %s --kernel tickets --global 1000 zeros:2 zeros:1000 --print v | FileCheck %s --check-prefix=TICKETS
// RUN: krn run %s --kernel grouped --global 300 --local 100 zeros:3 --print v | FileCheck %s --check-prefix=GROUPED
// RUN: krn run %s --kernel floats --global 1000 zeros:1 --print v | FileCheck %s --check-prefix=FLOATS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

// INTS: v: 499500 -499500 1000 -1000 -500 499 -1 1023 1000
kernel void ints(global int *v) {
  int i = get_global_id(0);
  atomic_add(v, i);
  atomic_sub(v + 1, i);
  atomic_inc(v + 2);
  atomic_dec(v + 3);
  atomic_min(v + 4, i - 500);
  atomic_max(v + 5, i - 500);
  atomic_max((global uint *)v + 6, (uint)(i - 500));
  atomic_or(v + 7, i);
  atomic_xor(v + 8, i + 1);
}

// LONGS: v: 4294967296000 -4290672328704 4290672328704 -1 3000
kernel void longs(global long *v) {
  long i = get_global_id(0);
  atom_add(v, 1L << 32);
  atom_min(v + 1, -(i << 32));
  atom_max(v + 2, i << 32);
  atom_max((global ulong *)v + 3, (ulong)-i);
  for (long seen = 0, old; (old = atom_cmpxchg(v + 4, seen, seen + 3)) != seen;)
    seen = old;
}

// Each work-item gets another old value.
// TICKETS: v: 1000 1000
kernel void tickets(global int *v, global int *taken) {
  if (atomic_xchg(&taken[atomic_inc(v)], 1) == 0)
    atomic_inc(v + 1);
}

// GROUPED: v: 4850 14850 24850
kernel void grouped(global int *v) {
  local int sum, mask;
  sum = 0, mask = -1;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&sum, (int)get_global_id(0));
  atomic_and(&mask, ~(int)(get_local_id(0) == 99 ? 99 : 0));
  barrier(CLK_LOCAL_MEM_FENCE);
  v[get_group_id(0)] = sum + mask;
}

// FLOATS: v: 250
kernel void floats(global float *v) { atomic_add(v, 0.25f); }
