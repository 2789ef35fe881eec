// Sixteen threads compile and launch at once, sharing queues, kernels and the cache, and check every result.
// Usage: many_threads SECONDS

#include <krn/krn.h>

#include <atomic>
#include <cstdio>
#include <random>
#include <string>
#include <thread>

constexpr const char *Source = R"(
kernel void series(global int *out, int terms, int poison) {
  int sum = BASE;
  for (int term = 0; term < terms; ++term)
    sum += get_global_id(0);
  assert(get_global_id(0) != poison);
  out[get_global_id(0)] = sum;
})";

/// One compilation, perhaps from the cache, and a few launches.
static void round(const krn::Queue &common, std::minstd_rand &random) {
  auto below = [&](int limit) { return int(random() % limit); };
  int base = below(4) ? below(3) : below(1'000'000);
  bool isOwn = below(2);
  krn::Queue queue = isOwn ? krn::Queue({.inOrder = bool(below(2))}) : common;
  krn::Kernel kernel =
      queue
          .compile(Source, {.defines = {"BASE=" + std::to_string(base)},
                            .specialise = below(4) ? krn::Specialise::Auto : krn::Specialise::EveryLaunch})
          .kernel("series");

  for (int launch = 0; launch < 10; ++launch) {
    int count = 1 + 997 * below(4), terms = below(5);
    auto buffer = queue.allocate<int>(count);
    std::vector<int> result(count);
    queue.after({queue.launch(kernel, {count}, buffer, terms, -1)}).copy(result, buffer).wait();
    for (int at = 0; at < count; ++at)
      if (result[at] != base + terms * at)
        throw std::runtime_error("wrong result");
  }
  if (!isOwn)
    return;
  try {
    queue.launch(kernel, {8}, queue.allocate<int>(8), 1, 5).wait();
  } catch (const krn::KernelFault &fault) {
    if (fault.workItem()[0] == 5)
      return;
  }
  throw std::runtime_error("a fault was lost");
}

int main(int count, char **words) {
  auto end = std::chrono::steady_clock::now() + std::chrono::seconds(count > 1 ? std::stoi(words[1]) : 60);
  krn::Queue common;
  std::atomic<int> rounds = 0;
  std::vector<std::thread> threads(16);
  for (size_t seed = 0; seed < threads.size(); ++seed)
    threads[seed] = std::thread([&, seed] {
      std::minstd_rand random(seed + 1);
      do {
        round(common, random);
        ++rounds;
      } while (std::chrono::steady_clock::now() < end);
    });
  for (std::thread &thread : threads)
    thread.join();
  std::printf("%d rounds were right\n", rounds.load());
}
