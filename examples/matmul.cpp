// A naive integer matrix product, compiled at run time and compared with the same loops in C++.
// Usage: matmul [SIZE]

#include <krn/krn.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <random>
#include <sstream>

constexpr const char *Source = R"(
kernel void matmul(global const int *a, global const int *b, global int *c, int n) {
  int row = get_global_id(0), column = get_global_id(1);
  int sum = 0;
  for (int k = 0; k < n; ++k)
    sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
})";

static void multiply(const int *a, const int *b, int *c, int n) {
  for (int row = 0; row < n; ++row)
    for (int column = 0; column < n; ++column) {
      int sum = 0;
      for (int k = 0; k < n; ++k)
        sum += a[row * n + k] * b[k * n + column];
      c[row * n + column] = sum;
    }
}

template <typename Action>
static double milliseconds(Action action) {
  auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

int main(int count, char **words) try {
  std::istringstream size(count > 1 ? words[1] : "1024");
  int n = 0;
  if (!(size >> n) || !size.eof() || n < 1 || n > 16384)
    throw std::runtime_error("SIZE must be from 1 to 16384");
  krn::Queue queue;
  std::printf("device:         %s\n", queue.device().info().name.c_str());

  auto a = queue.shared<int>(n * n), b = queue.shared<int>(n * n), c = queue.shared<int>(n * n);
  auto random = [engine = std::minstd_rand()]() mutable { return int(engine() % 19) - 9; };
  std::ranges::generate(a, std::ref(random));
  std::ranges::generate(b, std::ref(random));
  std::vector<int> expected(n * n);
  double sequential = milliseconds([&] { multiply(a.data(), b.data(), expected.data(), n); });

  std::vector<krn::Kernel> kernels;
  krn::Size group;
  double compiling = milliseconds([&] {
    kernels = queue.compile(Source).kernels();
    group = queue.prepare(kernels[0], {n, n}, {{a, b, c, n}});
  });
  std::printf("group size:     %" PRIu64 " x %" PRIu64 " (suggested)\n", group[0], group[1]);
  std::printf("compiling:      %.1f ms\n", compiling);

  // The first launch also brings the shared memory to the device.
  auto launch = [&] { queue.launch(kernels[0], {n, n}, a, b, c, n).wait(); };
  double first = milliseconds(launch);
  queue.fill(c, -1).wait();
  double second = milliseconds(launch);
  std::printf("kernel:         %.2f ms (%.2f ms the first time)\n", second, first);
  std::printf("sequential C++: %.2f ms\n", sequential);
  std::printf("speed-up:       %.1fx\n", sequential / second);

  if (!std::ranges::equal(c, expected))
    throw std::runtime_error("the results differ");
  std::printf("all %d x %d elements are right\n", n, n);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
