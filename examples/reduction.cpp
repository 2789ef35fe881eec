// The sum of an array, by a tree in each group's local memory, launched again on the groups' sums until one is left.

#include <krn/krn.h>

#include <cinttypes>
#include <cstdio>
#include <numeric>

constexpr const char *Source = R"(
kernel void sum(global const long *in, ulong count, global long *sums, local long *scratch) {
  size_t id = get_local_id(0);
  scratch[id] = get_global_id(0) < count ? in[get_global_id(0)] : 0;
  for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < stride)
      scratch[id] += scratch[id + stride];
  }
  if (id == 0)
    sums[get_group_id(0)] = scratch[0];
})";

int main() {
  constexpr int64_t Count = 1'000'000;
  constexpr size_t Group = 256;
  krn::Queue queue;
  krn::Kernel sum = queue.compile(Source).kernel("sum");

  auto values = queue.allocate<int64_t>(Count);
  queue.map(values, [](std::span<int64_t> all) { std::iota(all.begin(), all.end(), 1); });
  while (values.size() > 1) {
    auto sums = queue.allocate<int64_t>((values.size() + Group - 1) / Group);
    queue.launch(sum, krn::Range{sums.size() * Group}.inGroupsOf({Group}), values, values.size(), sums,
                 krn::local<int64_t>(Group));
    values = sums; // the launch keeps the old buffer alive
  }

  std::array<int64_t, 1> total{};
  queue.copy(total, values).wait();
  std::printf("1 + ... + %" PRId64 " = %" PRId64 "\n", Count, total[0]);
  return total[0] != Count * (Count + 1) / 2;
}
