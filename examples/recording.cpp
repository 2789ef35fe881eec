// The same short launches, submitted one by one and then as a recording that is replayed.

#include <krn/krn.h>

#include <algorithm>
#include <cstdio>

constexpr const char *Source = "kernel void increment(global int *counts) { ++counts[get_global_id(0)]; }";

int main() {
  constexpr int Count = 256, Steps = 50, Rounds = 40;
  krn::Queue queue;
  krn::Kernel increment = queue.compile(Source).kernel("increment");
  auto counts = queue.allocate<int>(Count);
  queue.fill(counts, 0);

  auto steps = [&](const krn::Queue &to) {
    for (int step = 0; step < Steps; ++step)
      to.launch(increment, {Count}, counts);
  };
  krn::Recording recording = queue.record(steps);

  auto time = [&](const char *name, auto round) {
    auto start = std::chrono::steady_clock::now();
    for (int done = 0; done < Rounds; ++done)
      round();
    queue.wait();
    std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
    std::printf("%-10s %.2f us a launch\n", name, elapsed.count() / (Steps * Rounds));
  };
  time("immediate:", [&] { steps(queue); });
  time("recorded:", [&] { queue.replay(recording); });

  std::vector<int> result(Count);
  queue.copy(result, counts).wait();
  bool isRight = std::ranges::count(result, 2 * Steps * Rounds) == Count;
  std::puts(isRight ? "the counts are right" : "the counts are wrong");
  return !isRight;
}
