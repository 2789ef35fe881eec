#include <krn/krn.h>

int main() {
  krn::Queue queue;
  auto twice = queue.compile("kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }").kernel("twice");
  std::vector<int> numbers{1, 2, 21};
  queue.launch(twice, {numbers.size()}, numbers).wait();
  return numbers != std::vector{2, 4, 42};
}
