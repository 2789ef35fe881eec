// What stays true whatever the host does: repeating a launch, slicing its arrays, using threads, and forking.

#include "expect.h"

#include <krn/level_zero.h>

#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <thread>

using namespace krn;

namespace {

TEST(GroupSize, ThatAKernelCanObserveNeverChanges) {
  const char *source = R"(
    kernel void k(global int *sizes, global const float *w, global float *out, int taps) {
      float weights[8], sum = 0;
      for (int j = 0; j < taps; j++) weights[j] = w[j];
      for (int j = 0; j < taps; j++) sum += weights[taps - 1 - j] * w[j];
      out[get_local_id(0)] = sum;
      sizes[0] = get_local_size(0), sizes[1] = get_local_size(1), sizes[2] = get_max_sub_group_size();
    })";
  Queue queue;
  Ints sizes(3);
  std::vector<float> weights(8), out(1024);
  const int taps = 4;
  const Argument arguments[]{sizes, weights, out, taps};
  for (Size global : {Size(1000), Size(200, 30), Size(1009)}) {
    std::optional<Ints> first;
    for (Specialise mode : {Specialise::Auto, Specialise::Off, Specialise::EveryLaunch}) {
      Kernel kernel = onlyKernel(source, {.specialise = mode});
      for (int launch = 0; launch < 10; ++launch) {
        queue.launchList(kernel, global, arguments).wait();
        ASSERT_EQ(sizes, first.value_or(sizes)) << "launch " << launch;
        first = sizes;
      }
    }
  }
}

TEST(GroupSize, IsWhatPrepareGives) {
  Queue queue;
  Kernel kernel = onlyKernel("kernel void k(global int *groups) { if (!get_local_id(0)) atomic_inc(groups); }");
  Ints groups(1);
  const Argument arguments[]{groups};
  const auto expected = int(1000 / queue.prepare(kernel, {1000}, arguments)[0]);
  for (int launch = 1; launch <= 12'000; ++launch) {
    queue.launchList(kernel, {1000}, arguments).wait();
    ASSERT_EQ(groups[0], launch * expected);
  }
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "specialised for 1000", kernel.explain());
}

TEST(GroupSize, IsNotThatOfAVariantWhichMergesWorkItems) {
  Queue queue;
  Kernel kernel = onlyKernel(R"(kernel void k(global int *seen) {
    local int sums[256];
    int own = get_local_id(0);
    sums[own] = 1;
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (own < step)
        sums[own] += sums[own + step];
    }
    if (get_global_id(0) == 0)
      *seen = sums[0];
  })");
  Ints seen(1);
  const Argument arguments[]{seen};
  const Size group = queue.prepare(kernel, {1 << 20}, arguments);
  queue.launchList(kernel, {1 << 20}, arguments).wait();
  EXPECT_EQ(seen[0], int(group[0]));
}

class Halo : public testing::Test {
protected:
  /// `after` starts where `before` ends, and the kernel reads one element back from it.
  void expectToSeeWrites(const Queue &queue, const Argument &before, const Argument &after, std::span<int> all) {
    std::ranges::fill(all, 0);
    queue.launch(kernel, {1}, before, after).wait();
    EXPECT_EQ(all[4], 5);
  }

  Kernel kernel = onlyKernel("kernel void halo(global int *before, global int *after) {"
                             "  int old = after[-1]; before[3] = 5; after[0] = after[-1] - old; }",
                             {.specialise = Specialise::EveryLaunch});
};

TEST_F(Halo, OfASliceOrOfAdoptedMemory) {
  Queue queue;
  auto all = queue.shared<int>(8);
  expectToSeeWrites(queue, all.slice(0, 4), all.slice(4, 4), all.span());
  expectToSeeWrites(queue, ze::adopt(queue.device(), &all[0], 16), ze::adopt(queue.device(), &all[4], 16), all.span());
}

TEST_F(Halo, OfAHostArray) {
  Queue queue(Device::host());
  auto buffer = queue.shared<int>(8);
  int rows[2][4];
  std::span all(&rows[0][0], 8);
  expectToSeeWrites(queue, all.first(4), all.last(4), all);
  expectToSeeWrites(queue, rows[0], rows[1], all);
  expectToSeeWrites(queue, buffer.slice(0, 4), buffer.span().last(4), buffer.span());
}

TEST_F(Halo, DoesNotJoinSeparateAllocations) {
  Queue queue;
  Kernel copy = onlyKernel("kernel void copy(global int *to, global int *from) { *to = *from; }",
                           {.specialise = Specialise::EveryLaunch});
  Ints to(4), from(4);
  queue.launch(copy, {1}, to, from).wait();
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "known not to overlap what is written: to, from", copy.explain());
}

TEST(Specialisation, DoesNotMultiplyLargePrivateArrays) {
  Queue queue(Device::host());
  Kernel kernel = onlyKernel(R"(
    kernel void walk(global const float *b, global float *out, int n, int pick) {
      float table[600000], sum = 0;
      table[pick] = table[pick + 1] = 1;
      for (int k = 0; k < n; k++) sum += b[k * n + get_global_id(0)];
      out[get_global_id(1) * n + get_global_id(0)] = sum + table[pick + (sum < 0)];
    })",
                             {.specialise = Specialise::EveryLaunch});
  const int n = 512;
  std::vector<float> b(size_t(n) * n, 1), out(b.size());
  queue.launch(kernel, {n, n}, b, out, n, 7).wait();
  EXPECT_EQ(out, std::vector<float>(b.size(), n + 1));
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "bands", kernel.explain());
}

/// A launch on another thread that runs until `release` has launched the same kernel.
class RunningKernel {
public:
  explicit RunningKernel(const Queue &queue)
      : thread_([this, queue] { queue.launch(kernel_, {1}, flags_, 1).wait(); }) {
    while (!std::atomic_ref(flags_[1]))
      std::this_thread::yield();
  }
  ~RunningKernel() { std::atomic_ref<int>{flags_[0]}.store(1); }
  void release(const Queue &queue) { queue.launch(kernel_, {1}, flags_, 0).wait(); }

private:
  Kernel kernel_ = onlyKernel("kernel void hold(volatile global int *flags, int waits) {"
                              "  if (waits) { flags[1] = 1; while (!flags[0]); } else flags[0] = 1; }",
                              {.specialise = Specialise::Off});
  Ints flags_{0, 0};
  std::jthread thread_;
};

bool finishes(const std::future<void> &work) {
  return work.wait_for(std::chrono::seconds(20)) == std::future_status::ready;
}

TEST(Threads, ARunningKernelHoldsUpNoUnrelatedLaunch) {
  Queue first(Device::host()), second(Device::host()), unordered(Device::host(), {.inOrder = false});
  for (const auto &[running, other] : {std::pair(first, second), {unordered, unordered}}) {
    std::future<void> launch;
    RunningKernel kernel(running);
    launch = std::async(std::launch::async, [&, queue = other] { kernel.release(queue); });
    EXPECT_TRUE(finishes(launch));
  }
}

TEST(Threads, ARunningKernelHoldsUpNoWaitForAnEarlierCommand) {
  Queue queue(Device::host());
  Event earlier = queue.barrier();
  std::future<void> wait;
  RunningKernel kernel(queue);
  wait = std::async(std::launch::async, [&] { earlier.wait(); });
  EXPECT_TRUE(finishes(wait));
}

int statusOfChild(const std::function<bool()> &child) {
  pid_t process = fork();
  if (process == 0) {
    alarm(60);
    _exit(child() ? 0 : 1);
  }
  int status = -1;
  waitpid(process, &status, 0);
  return status;
}

TEST(Fork, AChildCompilesAndLaunchesWhateverOtherThreadsWereDoing) {
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "ThreadSanitizer does not let the child of a threaded process start threads";
#endif
#endif
  Queue queue(Device::host());
  RunningKernel running(queue);
  std::jthread compiling([](const std::stop_token &stop) {
    Ints x(1);
    for (int value = 0; !stop.stop_requested(); ++value)
      Queue(Device::host()).forEach(1, "x[i] = " + std::to_string(value), {{"x", x}}).wait();
  });
  for (int round = 0; round < 5; ++round)
    EXPECT_EQ(statusOfChild([&] {
                Ints x(100'000);
                running.release(queue);
                queue.forEach(x.size(), "x[i] = 2", {{"x", x}}).wait();
                return x == Ints(x.size(), 2);
              }),
              0);
}

} // namespace
