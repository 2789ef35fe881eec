// Kernels on the CPU share a process with their host: its memory map and its floating-point mode.
#include <krn/krn.h>

#include <gtest/gtest.h>

#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>
#include <numeric>
#include <span>
#include <vector>

namespace {

TEST(Host, NoAccessStraysPastTheActiveLanes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  auto *mapped = static_cast<unsigned char *>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(mapped + page, page, PROT_READ | PROT_WRITE), 0);
  const std::span bytes(mapped + page, page);
  std::iota(bytes.begin(), bytes.end(), 0);

  // Each access touches the page's first or last byte, from a full vector and from a partial one.
  const krn::Queue queue(krn::Device::host());
  const krn::Kernel kernel = queue
                                 .compile(R"(
    kernel void edges(global uchar *page, global int *out, int size, int count) {
      int i = get_global_id(0), before = count - 1 - i;
      global int *words = (global int *)page;
      out[i] = page[size - 1 - before] + page[size - 1 - 3 * before] + words[size / 4 - 1 - before] % 2 +
               words[size / 4 - 1 - 2 * before] % 2 + words[before] % 2;
      if (i >= 3)
        out[i] += page[i - 3] + words[i - 3] % 2;
    })")
                                 .kernel("edges");
  for (const int count : {64, 67}) {
    std::vector<int> out(count);
    queue.launch(kernel, {out.size()}, bytes, out, static_cast<int>(page), count).wait();
    for (int i = 0, before = count - 1; i < count; ++i, --before)
      EXPECT_EQ(out[i], bytes[page - 1 - before] + bytes[page - 1 - 3 * before] + (i >= 3 ? i - 3 : 0)) << i;
  }
  munmap(mapped, 3 * page);
}

TEST(Host, ItsRoundingModeIsNeitherUsedNorChanged) {
  const krn::Queue queue(krn::Device::host());
  const krn::Kernel kernel = queue.compile("kernel void add(global float *x) { x[0] += x[1]; }").kernel("add");
  std::vector<float> values{1.0F, 1e-10F};
  std::fesetround(FE_UPWARD);
  queue.launch(kernel, {1}, values).wait();
  volatile float one = 1.0F, tiny = 1e-10F;
  const volatile float onHost = one + tiny;
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(values[0], 1.0F);
  EXPECT_GT(onHost, 1.0F);
}

} // namespace
