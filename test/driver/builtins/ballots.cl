// Votes, ballots and arithmetic among the work-items that take a branch, against loops over the same set.
// REQUIRES: foreign-producer
// RUN: for options in -DT=int -DT=uchar -DT=double '-DT=long -DSIZE=8' '-DT=float -DSIZE=16' '-DT=short -DSIZE=32'; do \
// RUN:   %foreign %s $options > %t.spv && \
// RUN:   %everywhere %t.spv --global 43,4 --local 43,2 zeros:1 --print 0 | FileCheck %s || exit 1; done
// CHECK: : 172{{$}}

bool isActive(uint lane) { return (lane * 5 + get_sub_group_id()) % 7 > 1; }
T valueOf(uint lane) { return lane % 9 == 2 ? 3 : lane % 13 == 0 ? 2 : 1; }
ulong bitsOf(uint4 words) { return words.z | words.w ? 0xBAD : upsample(words.y, words.x); }

int checkAmongActive(uint lane, uint size) {
  ulong active = 0, odd = 0;
  T mine = valueOf(lane), sum = 0, product = 1, sumBelow, productBelow, cluster = 0, largest = 0;
  uint parity = 0;
  for (uint other = 0; other < size; other++) {
    if (other == lane)
      sumBelow = sum, productBelow = product;
    if (!isActive(other))
      continue;
    active |= 1UL << other, odd |= (ulong)(other % 2) << other, parity ^= other;
    sum += valueOf(other), product *= valueOf(other), largest = valueOf(other) > largest ? valueOf(other) : largest;
    cluster += other / 4 == lane / 4 ? valueOf(other) : 0;
  }
  uint first = ctz(active), last = 63 - clz(active);
  uint4 votes = sub_group_ballot(lane % 2), all = sub_group_ballot(1);
  return (bitsOf(votes) == odd) & (bitsOf(all) == active) & (!sub_group_elect() == (lane != first)) &
         (sub_group_broadcast_first(mine) == valueOf(first)) & (sub_group_shuffle(mine, last) == valueOf(last)) &
         (!sub_group_inverse_ballot(votes) == (lane % 2 == 0)) & !!sub_group_ballot_bit_extract(all, last) &
         (sub_group_ballot_bit_count(all) == popcount(active)) &
         (sub_group_ballot_exclusive_scan(all) == popcount(active & ((1UL << lane) - 1))) &
         (sub_group_ballot_inclusive_scan(all) == popcount(active & ((2UL << lane) - 1))) &
         (sub_group_ballot_find_lsb(all) == first) & (sub_group_ballot_find_msb(all) == last) &
         !!sub_group_non_uniform_all(isActive(lane)) & !!sub_group_non_uniform_any(lane == last) &
         !sub_group_non_uniform_any(!isActive(lane)) & !!sub_group_non_uniform_all_equal(sum) &
         (!sub_group_non_uniform_all_equal(lane) == (first != last)) & (sub_group_non_uniform_reduce_add(mine) == sum) &
         (sub_group_non_uniform_reduce_max(mine) == largest) & (sub_group_non_uniform_reduce_xor(lane) == parity) &
         (sub_group_non_uniform_scan_inclusive_add(mine) == sumBelow + mine) &
         (sub_group_non_uniform_scan_exclusive_mul(mine) == productBelow) &
         (!sub_group_non_uniform_reduce_logical_xor(1) == (popcount(active) % 2 == 0)) &
         (sub_group_clustered_reduce_add(mine, 4) == cluster);
}

#ifdef SIZE
__attribute__((intel_reqd_sub_group_size(SIZE)))
#endif
kernel void check(global int *right) {
  uint lane = get_sub_group_local_id(), size = get_sub_group_size();
  ulong own = 1UL << lane, existing = (2UL << (size - 1)) - 1;
  int isRight = (bitsOf(get_sub_group_eq_mask()) == own) & (bitsOf(get_sub_group_lt_mask()) == own - 1) &
                (bitsOf(get_sub_group_le_mask()) == 2 * own - 1) & (bitsOf(get_sub_group_ge_mask()) == (existing & -own)) &
                (bitsOf(get_sub_group_gt_mask()) == (existing & -(2 * own)));
#ifdef SIZE
  isRight &= (get_max_sub_group_size() == SIZE) & (get_local_linear_id() == get_sub_group_id() * SIZE + lane) &
             (sub_group_reduce_add(1) == min(SIZE, 86 - (int)get_sub_group_id() * SIZE));
#endif
  if (isActive(lane))
    isRight &= checkAmongActive(lane, size);
  atomic_add(right, isRight);
}
