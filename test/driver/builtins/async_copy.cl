// RUN: krn run %s --kernel strided --global 2,2 --local 2,2 zeros:21 --print v | FileCheck %s --check-prefix=STRIDED
// RUN: krn run %s --kernel padded --global 2 --local 2 zeros:24 --print v | FileCheck %s --check-prefix=PADDED

// Seven elements among four work-items: gathered from every third place, doubled, and scattered beside them.
// STRIDED: v: 0 0 2 3 6 5 6 12 8 9 18 11 12 24 14 15 30 17 18 36 20
kernel void strided(global short *v) {
  local short tile[7];
  int me = get_local_id(1) * 2 + get_local_id(0);
  for (int i = me; i < 21; i += 4)
    v[i] = i;
  barrier(CLK_GLOBAL_MEM_FENCE);
  event_t copy = async_work_group_strided_copy(tile, v, 7, 3, 0);
  wait_group_events(1, &copy);
  for (int i = 3 - me; i < 7; i += 4)
    tile[i] *= 2;
  barrier(CLK_LOCAL_MEM_FENCE);
  copy = async_work_group_strided_copy(v + 1, tile, 7, 3, 0);
  wait_group_events(1, &copy);
}

// Three lanes are copied as four.
// PADDED: v: 1 2 3 4 5 6 7 8 9 10 11 12 1 2 3 4 5 6 7 8 9 10 11 12
kernel void padded(global float *v) {
  local float3 tile[3];
  for (int i = get_local_id(0); i < 12; i += 2)
    v[i] = i + 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  prefetch(v, 12);
  event_t copy = async_work_group_copy(tile, (global float3 *)v, 3, 0);
  wait_group_events(1, &copy);
  copy = async_work_group_copy((global float3 *)v + 3, tile, 3, 0);
  wait_group_events(1, &copy);
}
