// Work-items that wait for each other all get their turn, within a vector, within a group and between groups.
// Each kernel leaves the count of its work-items in s[0], and in s[1] how many of them saw a value of their own.
// RUN: for mode in off always; do for kernel in spin inside timed ticket semaphore masked pool called jumps \
// RUN:     local_lock fenced relay counted; do \
// RUN:   timeout 100 krn run %s --kernel $kernel --specialise $mode --global 192 --local 48 zeros:8 zeros:384 --print s \
// RUN:     | FileCheck %s || { echo $kernel $mode; exit 1; }; done; done
// RUN: for kernel in spin ticket semaphore; do for mode in off always; do \
// RUN:   timeout 100 krn run %s --kernel $kernel --specialise $mode --global 192 zeros:8 zeros:384 --print s \
// RUN:     | FileCheck %s || exit 1; done; done
// RUN: for kernel in meet last_first; do for mode in off always; do \
// RUN:   KRN_CPU_THREADS=2 timeout 100 krn run %s --kernel $kernel --specialise $mode --global 192 --local 8 zeros:8 \
// RUN:     zeros:384 --print s | FileCheck %s || exit 1; done; done
// CHECK: s: 192 192 {{[0-9 ]+$}}

#define KERNEL(name) kernel void name(global int *s, volatile global int *v)
#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)

int count(global int *s) {
  FENCE;
  int mine = s[0]++;
  FENCE;
  return mine;
}

void claim(global int *s, volatile global int *v, int mine) {
  if (atomic_xchg(v + 192 + mine, 1) == 0)
    atomic_inc(s + 1);
}

// The value that was read under the lock crosses a barrier.
KERNEL(spin) {
  while (atomic_cmpxchg(v, 0, 1)) {}
  int mine = count(s);
  atomic_xchg(v, 0);
  barrier(CLK_GLOBAL_MEM_FENCE);
  claim(s, v, mine);
}

KERNEL(inside) {
  int mine = -1;
  while (mine < 0)
    if (atomic_or(v, 1) == 0) {
      mine = count(s);
      atomic_and(v, 0);
    }
  claim(s, v, mine);
}

KERNEL(timed) {
  for (int tries = 0; tries < INT_MAX && atomic_xchg(v, 1); tries++) {}
  int mine = count(s);
  v[0] = 0;
  claim(s, v, mine);
}

KERNEL(ticket) {
  int turn = 191 - atomic_inc(v); // The last to come is served first.
  while (v[1] != turn) {}
  int mine = count(s);
  atomic_inc(v + 1);
  claim(s, v, mine);
}

KERNEL(semaphore) {
  while (atomic_inc(v) != 0) {
    atomic_dec(v);
    while (v[0] != 0) {}
  }
  int mine = count(s);
  atomic_dec(v);
  claim(s, v, mine);
}

// It looks like the taking of jobs from a counter, but undoes its step.
KERNEL(counted) {
  int i = get_global_id(0);
  if (i == 191)
    atomic_add(v, 1000);
  while (atomic_inc(v) < 1000)
    atomic_dec(v);
  claim(s, v, atomic_inc(s));
}

// It looks like the retry of a lock-free update, but does not offer the value that it saw.
KERNEL(masked) {
  int seen;
  do
    seen = v[0] & ~1;
  while (atomic_cmpxchg(v, seen, seen | 1) != seen);
  int mine = count(s);
  atomic_inc(v);
  claim(s, v, mine);
}

// Any free one of four slots will do.
KERNEL(pool) {
  int slot = get_global_id(0) % 4;
  while (atomic_cmpxchg(v + slot, 0, 1))
    slot = (slot + 1) % 4;
  int mine = atomic_inc(s);
  atomic_xchg(v + slot, 0);
  claim(s, v, mine);
}

__attribute__((noinline)) bool tryToLock(volatile global int *lock) {
  int seen;
  return (seen = *lock) == 0 && atomic_cmpxchg(lock, seen, 1) == seen;
}
__attribute__((noinline)) void lock(volatile global int *v) {
  while (!tryToLock(v)) {}
}

KERNEL(called) {
  lock(v);
  int mine = count(s);
  atomic_xchg(v, 0);
  claim(s, v, mine);
}

// A cycle with two entries.
KERNEL(jumps) {
  if (get_global_id(0) % 2)
    goto attempt;
look:
  if (v[0] != 0 && get_global_id(0) % 3)
    goto look;
attempt:
  if (atomic_xchg(v, 1))
    goto look;
  int mine = count(s);
  atomic_xchg(v, 0);
  claim(s, v, mine);
}

KERNEL(local_lock) {
  volatile local int lock;
  local int total;
  if (get_local_id(0) == 0)
    lock = total = 0;
  int mine = 0;
  for (int round = 0; round < 3; round++) {
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_xchg(&lock, 1)) {}
    FENCE;
    mine = total++;
    FENCE;
    lock = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(s, total == 3 * 48);
  claim(s, v, get_group_id(0) * 48 + mine - 2 * 48);
}

// Nothing is volatile: the fence alone makes the loop look again.
KERNEL(fenced) {
  global int *turn = s + 2;
  while (*turn != 191 - get_global_id(0))
    FENCE;
  int mine = count(s);
  *turn += 1;
  claim(s, v, mine);
}

// Each waits for the flag of the next, and the last starts the chain from a branch of its own.
KERNEL(relay) {
  int i = get_global_id(0);
  if (i != 191) {
    while (v[i + 1] == 0) {}
  }
  int mine = count(s);
  v[i] = 1;
  claim(s, v, mine);
}

// A barrier across more groups than there are threads.
KERNEL(meet) {
  atomic_inc(s);
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    FENCE;
    atomic_inc(v);
    while (v[0] != get_num_groups(0)) {}
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  atomic_add(s + 1, atomic_add(s, 0) == 192);
}

// The whole group goes round the loop, on the word of one work-item.
KERNEL(last_first) {
  local int isTurn;
  do {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
      isTurn = v[0] == get_num_groups(0) - 1 - get_group_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (!isTurn);
  int mine = atomic_inc(s);
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    atomic_inc(v);
  if (mine / 8 == get_num_groups(0) - 1 - get_group_id(0))
    claim(s, v, mine);
}
