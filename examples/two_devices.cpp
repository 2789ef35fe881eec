// Shares one array between the best device and the CPU, and lets the CPU finish once both halves are done.
// On a machine without a GPU, both queues are the CPU's.

#include <krn/krn.h>

#include <cstdio>
#include <numeric>

constexpr const char *Source = R"(
kernel void square(global long *values) { values[get_global_id(0)] *= values[get_global_id(0)]; }
kernel void differences(global const long *values, global long *out) {
  size_t i = get_global_id(0);
  out[i] = values[i + 1] - values[i];
})";

int main() {
  constexpr size_t Count = 1 << 18, Half = Count / 2;
  krn::Queue best, host(krn::Device::host());
  std::printf("%s and %s\n", best.device().info().name.c_str(), host.device().info().name.c_str());
  krn::Program program = krn::Program::compile(Source); // one program serves every device

  std::vector<int64_t> values(Count), gaps(Count - 1);
  std::iota(values.begin(), values.end(), 0);
  krn::Event low = best.launch(program.kernel("square"), {Half}, std::span(values).first(Half));
  krn::Event high = host.launch(program.kernel("square"), {Half}, std::span(values).last(Half));
  host.after({low, high}).launch(program.kernel("differences"), {gaps.size()}, values, gaps).wait();

  for (size_t i = 0; i < gaps.size(); ++i)
    if (gaps[i] != int64_t(2 * i + 1)) {
      std::printf("element %zu is wrong\n", i);
      return 1;
    }
  std::puts("the differences of the squares are the odd numbers");
}
