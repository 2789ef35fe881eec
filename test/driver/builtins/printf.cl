// RUN: krn run %s --kernel conversions --global 1 zeros:1 -5 2.5 | FileCheck %s --strict-whitespace --match-full-lines
// RUN: krn run %s --kernel each --global 100 | sort -n | uniq | FileCheck %s --check-prefix=EACH
// RUN: krn run %s --kernel each --global 100 | count 50
// RUN: krn run %s --kernel flood --global 1000000 zeros:1 --print lost > %t
// RUN: grep -c '^line [0-9]* of many$' %t | FileCheck %s --check-prefix=FLOOD
// RUN: tail -n 1 %t | FileCheck %s --check-prefix=NONE-LOST
// RUN: rm %t

kernel void conversions(global int *status, int n, float x) {
  // CHECK:-5 4294967291 fffffffb 37777777773 FB -5 65531 A
  printf("%d %u %x %o %hhX %hhd %hu %c\n", n, n, n, n, n, n, n, n + 70);
  // CHECK-NEXT:[   -5] [-5   ] [-0005] [+5] [0x5] [-005]
  printf("[%5d] [%-5d] [%05d] [%+d] [%#x] [%.3i]\n", n, n, n, -n, -n, n);
  // CHECK-NEXT:-5000000000 18446744073709551611
  printf("%ld %lu\n", n * 1000000000L, (ulong)n);
  // CHECK-NEXT:2.500000 2.50e+00 2.5 0x1.4p+1 [  2.5] inf
  printf("%f %.2e %g %a [%5.1f] %f\n", x, x, x, (double)x, x, x / 0);
  // CHECK-NEXT:negative [   ab] [a] [] 100%
  printf("%s [%5s] [%.1s] [%s] 100%%\n", n < 0 ? "negative" : "not", "ab", "ab", "");
  // CHECK-NEXT:-5,1,2,3 | fb,ff,0 | 2.50,-1.00 | -5,7 | 2.5,0.125 | end
  printf("%v4hld | %v3hhx | %.2v2hlf | %v2hd | %v2lg | %s\n", (int4)(n, 1, 2, 3), (uchar3)(n, 255, 0), (float2)(x, -1),
         (short2)(n, 7), (double2)(x, 0.125), "end");
  // CHECK-NEXT:no arguments
  *status = printf("no arguments\n");
  // CHECK-NEXT:status 0
  printf("status %d\n", *status);
}

// EACH: {{^}}1 is odd
// EACH-NEXT: {{^}}3 is odd
// EACH: {{^}}99 is odd
kernel void each(void) {
  if (get_global_id(0) % 2)
    printf("%d is odd\n", (int)get_global_id(0));
}

// FLOOD: {{^1000000$}}
// NONE-LOST: lost: 0
kernel void flood(global int *lost) { atomic_sub(lost, printf("line %d of %s\n", (int)get_global_id(0), "many")); }
