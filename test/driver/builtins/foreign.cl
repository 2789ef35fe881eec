// Another producer leaves more to the driver than our compiler does, and has builtins that ours lacks.
// REQUIRES: foreign-producer
// RUN: %foreign %S/vectors.cl > %t.spv
// RUN: krn run %t.spv --kernel lanes --global 1 zeros:41 1 --print 0 | FileCheck %S/vectors.cl --check-prefix=LANES
// RUN: krn run %t.spv --kernel memory --global 1 zeros:20 1 --print 0 | FileCheck %S/vectors.cl --check-prefix=MEMORY
// RUN: %foreign %S/printf.cl > %t.spv
// RUN: krn run %t.spv --kernel conversions --global 1 zeros:1 -5 2.5 | FileCheck %S/printf.cl

// RUN: %foreign %s > %t.spv
// RUN: krn run %t.spv --kernel place --global 4,3 --local 2,3 --offset 10,20 zeros:5 --print 0 | FileCheck %s --check-prefix=PLACE
// RUN: krn run %t.spv --kernel ordered --global 100 zeros:3 zeros:2 --print 0 --print 1 | FileCheck %s --check-prefix=ORDERED
// RUN: krn run %t.spv --kernel mismatched --global 1 | FileCheck %s --check-prefix=MISMATCHED

// PLACE: : 2 11 5 4 3{{$}}
kernel void place(global int *out) {
  if (get_global_id(0) != 13 || get_global_id(1) != 22)
    return;
  out[0] = get_work_dim();
  out[1] = get_global_linear_id();
  out[2] = get_local_linear_id();
  out[3] = get_global_size(out[0] - 2);
  out[4] = get_enqueued_local_size(1);
}

float __attribute__((overloadable)) __spirv_AtomicFMinEXT(global float *, int, int, float);
float __attribute__((overloadable)) __spirv_AtomicFMaxEXT(global float *, int, int, float);

// ORDERED: : 7 1 1{{$}}
// ORDERED-NEXT: : -30 69{{$}}
kernel void ordered(global atomic_int *v, global float *range) {
  atomic_store(v, 7);
  if (!atomic_flag_test_and_set((global atomic_flag *)v + 1))
    atomic_fetch_add(v + 2, atomic_load(v) - 6);
  __spirv_AtomicFMinEXT(range, 1, 0, get_global_id(0) - 30.0f);
  __spirv_AtomicFMaxEXT(range + 1, 1, 0, get_global_id(0) - 30.0f);
}

// MISMATCHED: %s %d %f %n %*d 7 %s %5{{$}}
kernel void mismatched(void) { printf("%s %d %f %n %*d %d %s %5\n", 1, 2.0, 3, 7); }
