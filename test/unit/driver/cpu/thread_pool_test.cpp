// The pool does each unit of each job once, whoever else is using it.
#include "driver/cpu/run/thread_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>

using krn::driver::cpu::ThreadPool;
using namespace std::chrono_literals;

namespace {

bool doesEachUnitOnce(ThreadPool &pool, uint64_t units) {
  std::vector<int> counts(units);
  pool.run(units, [&](unsigned, uint64_t begin, uint64_t end) {
    while (begin < end)
      ++counts[begin++];
  });
  return std::ranges::all_of(counts, [](int count) { return count == 1; });
}

TEST(ThreadPool, DoesEachUnitOnce) {
  for (const unsigned size : {1, 2, 5}) {
    ThreadPool pool({.threads = size});
    for (const uint64_t units : {1, 2, 3, 64, 65, 100003})
      EXPECT_TRUE(doesEachUnitOnce(pool, units)) << size << " threads, " << units << " units";
  }
}

TEST(ThreadPool, ServesSeveralCallersAtOnce) {
  ThreadPool pool({.threads = 3});
  std::vector<std::jthread> callers(4);
  for (std::jthread &caller : callers)
    caller = std::jthread([&] {
      for (int job = 0; job < 300; ++job)
        EXPECT_TRUE(doesEachUnitOnce(pool, 1 + job * 37));
    });
}

TEST(ThreadPool, WakesSleepingWorkersAndWaitsForThem) {
  ThreadPool pool({.threads = 2});
  for (int job = 0; job < 3; ++job) {
    std::atomic<int> arrived = 0, finished = 0;
    pool.run(2, [&](unsigned thread, uint64_t, uint64_t) {
      ++arrived;
      for (int tries = 0; arrived < 2 && tries < 20000; ++tries)
        std::this_thread::sleep_for(1ms);
      if (thread != 0)
        std::this_thread::sleep_for(5ms);
      finished += arrived == 2;
    });
    EXPECT_EQ(finished, 2);
    std::this_thread::sleep_for(5ms);
  }
}

} // namespace
