// Each work-item compares the builtins with loops over its sub-group's values. Groups of 43 end in a partial sub-group.
// RUN: krn run %s -DT=int -DLEAST=INT_MIN -DLARGEST=INT_MAX --global 86 --local 43 zeros:1 --print right | FileCheck %s
// RUN: krn run %s -DT=ulong -DLEAST=0 -DLARGEST=ULONG_MAX --global 86 --local 43 zeros:1 --print right | FileCheck %s
// RUN: krn run %s -DT=float -DLEAST=-INFINITY -DLARGEST=INFINITY --global 86 --local 43 zeros:1 --print right | FileCheck %s
// RUN: krn run %s -DT=double -DLEAST=-INFINITY -DLARGEST=INFINITY --global 86 --local 43 zeros:1 --print right | FileCheck %s
// CHECK: right: 86

T valueOf(uint lane) { return (T)((int)((lane * 7 + get_sub_group_id() * 3) % 11) - 4); }

kernel void check(global int *right) {
  uint lane = get_sub_group_local_id(), size = get_sub_group_size();
  T mine = valueOf(lane), sum = 0, least = LARGEST, largest = LEAST, sumBelow, leastBelow, largestBelow;
  for (uint other = 0; other < size; other++) {
    if (other == lane)
      sumBelow = sum, leastBelow = least, largestBelow = largest;
    sum += valueOf(other), least = valueOf(other) < least ? valueOf(other) : least;
    largest = valueOf(other) > largest ? valueOf(other) : largest;
  }
  int isRight = (sub_group_reduce_add(mine) == sum) & (sub_group_reduce_min(mine) == least) &
                (sub_group_reduce_max(mine) == largest) & (sub_group_scan_inclusive_add(mine) == sumBelow + mine) &
                (sub_group_scan_exclusive_add(mine) == sumBelow) & (sub_group_scan_exclusive_min(mine) == leastBelow) &
                (sub_group_scan_exclusive_max(mine) == largestBelow) &
                (sub_group_broadcast(mine, size - 1) == valueOf(size - 1)) &
                (sub_group_shuffle(mine, (lane + 1) % size) == valueOf((lane + 1) % size)) &
                (sub_group_any(lane == size - 1) != 0) & !sub_group_any(lane == size) &
                (sub_group_all(lane < size) != 0) & !sub_group_all(lane > 0) &
                (get_sub_group_id() < get_num_sub_groups()) & (size <= get_max_sub_group_size());
  atomic_add(right, isRight);
}
