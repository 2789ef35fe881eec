// A generic pointer reaches all three memories, and tells which it points to.
// REQUIRES: foreign-producer
// RUN: %foreign %s > %t.spv
// RUN: %everywhere %t.spv --global 60 --local 30 zeros:1 zeros:60 local:120 --print 0 | FileCheck %s
// CHECK: : 60{{$}}

int variable;

int kindOf(int *pointer) { return (to_global(pointer) != 0) + 2 * (to_local(pointer) != 0) + 4 * (to_private(pointer) != 0); }

kernel void check(global int *right, global int *buffer, local int *argument) {
  local int declared[30];
  int small, large[6000], item = get_local_id(0), isRight = (kindOf(0) == 0) & (kindOf(&variable) == 1);
  int *places[] = {buffer + get_global_id(0), declared + item, argument + item, &small, large + 200 * item};
  int kinds[] = {1, 2, 2, 4, 4};
  for (int turn = 0; turn < 5; turn++) {
    int which = (item + turn) % 5;
    *places[which] = 10 * which + item;
    isRight &= kindOf(places[which]) == kinds[which];
  }
  atomic_fetch_add((atomic_int *)places[item % 3], 100);
  isRight &= (*to_global(places[0]) + declared[item] + *to_local(places[2]) == 130 + 3 * item) & (small == 30 + item) &
             (*to_private(places[4]) == 40 + item) & (get_fence(places[0]) == CLK_GLOBAL_MEM_FENCE) &
             (get_fence(places[1]) == CLK_LOCAL_MEM_FENCE);
  atomic_add(right, isRight);
}
