// The product of two vectors, element by element: once by a kernel, and once by offloading a plain loop.

#include <krn/krn.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

constexpr const char *Source = R"(
kernel void product(global const float *a, global const float *b, global float *out) {
  size_t i = get_global_id(0);
  out[i] = a[i] * b[i];
})";

int main() {
  constexpr size_t Count = 100'003;
  krn::Queue queue;

  auto a = queue.shared<float>(Count), b = queue.shared<float>(Count), out = queue.shared<float>(Count);
  std::iota(a.begin(), a.end(), 0.0f);
  std::ranges::fill(b, 0.5f);
  queue.launch(queue.compile(Source).kernel("product"), {Count}, a, b, out).wait();

  std::vector<float> own(a.begin(), a.end());
  queue.forEach(Count, "own[i] *= gain", {{"own", own}, {"gain", 0.5f}}).wait();

  for (size_t i = 0; i < Count; ++i)
    if (out[i] != 0.5f * i || own[i] != out[i]) {
      std::printf("element %zu is wrong\n", i);
      return 1;
    }
  std::printf("%zu products are right\n", Count);
}
