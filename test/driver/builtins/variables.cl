// The variables of a whole program start with their initial values, which may point to each other and to constants.
// REQUIRES: foreign-producer
// Translator 19 gives these initial values as access chains of the wrong type, which is invalid SPIR-V.
// UNSUPPORTED: llvm-19
// RUN: %foreign %s > %t.spv
// RUN: %everywhere %t.spv --global 1 zeros:8 --print 0 | FileCheck %s
// CHECK: : 5 31 2 25 105 0 7 0{{$}}

struct Node {
  char tag;
  double weight;
  global int *place;
  constant char *name;
  int *anywhere;
};

int numbers[] = {10, 20, 30}, zeros[100000];
short3 lanes __attribute__((aligned(4096))) = (short3)(0, 1, 2);
constant char greeting[] = "hi";
struct Node nodes[] = {{4}, {5, 2.5, numbers + 2, greeting, &numbers[1]}};
global int *constant fixed = numbers + 2;

int next(void) {
  static int count = 5;
  return ++count;
}

kernel void check(global int *out) {
  ++*nodes[1].place;
  next();
  out[0] = nodes[1].tag, out[1] = *fixed, out[2] = lanes.z, out[3] = *nodes[1].anywhere + 2 * nodes[1].weight;
  out[4] = nodes[1].name[1], out[5] = zeros[99999] + (nodes[1].name + out[5] != greeting) + numbers[out[5]] - 10, out[6] = next(), out[7] = (size_t)&lanes % 4096;
}
