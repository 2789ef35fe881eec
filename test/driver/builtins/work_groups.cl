// Each work-item compares the work-group functions with loops over its group's values.
// REQUIRES: foreign-producer
// RUN: for type in 'int -DLEAST=INT_MIN -DLARGEST=INT_MAX' 'ulong -DLEAST=0 -DLARGEST=ULONG_MAX' \
// RUN:     'float -DLEAST=-INFINITY -DLARGEST=INFINITY' 'double -DLEAST=-INFINITY -DLARGEST=INFINITY' \
// RUN:     'half -DLEAST=-INFINITY -DLARGEST=INFINITY'; do \
// RUN:   %foreign %s -DT=$type > %t.spv && \
// RUN:   %everywhere %t.spv --global 14,5,6 --local 7,5,3 zeros:1 --print 0 | FileCheck %s || exit 1; done
// RUN: krn run %t.spv --global 420 --local 210 zeros:1 --print 0 | FileCheck %s
// CHECK: : 420{{$}}
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

T valueOf(uint item) { return (T)((int)((item * 7 + get_group_id(0) * 3) % 11) - 4); }

kernel void check(global int *right) {
  uint item = get_local_linear_id(), size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  T mine = valueOf(item), sum = 0, least = LARGEST, largest = LEAST, sumBelow, leastBelow, largestBelow;
  for (uint other = 0; other < size; other++) {
    if (other == item)
      sumBelow = sum, leastBelow = least, largestBelow = largest;
    sum += valueOf(other), least = valueOf(other) < least ? valueOf(other) : least;
    largest = valueOf(other) > largest ? valueOf(other) : largest;
  }
  int isRight = (work_group_reduce_add(mine) == sum) & (work_group_reduce_min(mine) == least) &
                (work_group_scan_inclusive_add(mine) == sumBelow + mine) &
                (work_group_scan_exclusive_add(mine) == sumBelow) & (work_group_scan_exclusive_min(mine) == leastBelow) &
                (work_group_scan_exclusive_max(mine) == largestBelow) &
                (work_group_broadcast(mine, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1) ==
                 valueOf(size - 1)) &
                (work_group_any(item == size - 1) != 0) & !work_group_any(item == size) &
                (work_group_all(item < size) != 0) & !work_group_all(item > 0);
  for (uint from = 0; from < 3; from++)
    isRight &= (work_group_broadcast(mine, from) == valueOf(from)) & (work_group_reduce_max(mine) == largest);
  atomic_add(right, isRight);
}
