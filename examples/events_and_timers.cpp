// Orders commands on an out-of-order queue with events, and times each by the device's clock.

#include <krn/krn.h>

#include <algorithm>
#include <cstdio>

constexpr const char *Source = R"(
kernel void add(global int *to, global const int *from) { to[get_global_id(0)] += from[get_global_id(0)]; })";

int main() {
  constexpr size_t Count = 1 << 20;
  krn::Queue queue({.inOrder = false, .timed = true});
  krn::Kernel add = queue.compile(Source).kernel("add");
  auto a = queue.allocate<int>(Count), b = queue.allocate<int>(Count);
  auto result = queue.host<int>(Count);

  // The two fills may run at the same time.
  krn::Event fillA = queue.fill(a, 40), fillB = queue.fill(b, 2);
  krn::Event sum = queue.after({fillA, fillB}).launch(add, {Count}, a, b);
  krn::Event copy = queue.after({sum}).copy(result, a);
  copy.wait();

  for (const auto &[name, event] : {std::pair{"fill a", fillA}, {"fill b", fillB}, {"add", sum}, {"copy", copy}})
    std::printf("%-7s %8.1f us\n", name, event.duration().count() / 1e3);
  bool isRight = std::ranges::count(result, 42) == Count && sum.duration().count() > 0;
  std::puts(isRight ? "the sums are right" : "the sums are wrong");
  return !isRight;
}
