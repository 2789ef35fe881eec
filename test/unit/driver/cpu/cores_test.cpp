// How many threads the CPU device has, and where they may run.
#include "driver/cpu/run/thread_pool.h"

#include <gtest/gtest.h>

#include <sched.h>
#include <unistd.h>

#include <fstream>

using namespace krn::driver::cpu;

namespace {

std::optional<double> quotaWith(const std::map<std::string, std::string> &files) {
  const std::filesystem::path root = testing::TempDir() + "krn-cgroup-" + std::to_string(getpid());
  for (const auto &[name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const std::optional<double> quota = cpuQuota(root);
  std::filesystem::remove_all(root);
  return quota;
}

constexpr const char *Version2 = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw";

TEST(Cores, TheQuotaIsTheLeastOfTheGroupAndItsParents) {
  EXPECT_EQ(quotaWith({{"proc/self/mountinfo", Version2},
                       {"proc/self/cgroup", "0::/pods/one/task"},
                       {"sys/fs/cgroup/pods/cpu.max", "800000 100000"},
                       {"sys/fs/cgroup/pods/one/cpu.max", "250000 100000"},
                       {"sys/fs/cgroup/pods/one/task/cpu.max", "max 100000"},
                       {"sys/fs/cgroup/pods/two/cpu.max", "100000 100000"}}),
            2.5);
}

TEST(Cores, AContainerSeesItsOwnGroupAsTheRoot) {
  EXPECT_EQ(
      quotaWith(
          {{"proc/self/mountinfo", Version2}, {"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", "50000 100000"}}),
      0.5);
  EXPECT_EQ(quotaWith({{"proc/self/mountinfo",
                        "41 32 0:36 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct"},
                       {"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/"},
                       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000"},
                       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
            3.0);
}

TEST(Cores, ThereMayBeNoQuota) {
  EXPECT_EQ(quotaWith({}), std::nullopt);
  EXPECT_EQ(quotaWith({{"proc/self/mountinfo", "41 32 0:36 / /cg rw - cgroup cgroup rw,cpu"},
                       {"proc/self/cgroup", "4:cpu:/"},
                       {"cg/cpu.cfs_quota_us", "-1"},
                       {"cg/cpu.cfs_period_us", "100000"}}),
            std::nullopt);
}

TEST(Cores, TheVariableSetsTheThreads) {
  setenv("KRN_CPU_THREADS", "7", 1);
  EXPECT_EQ(ThreadPool().size(), 7U);
  unsetenv("KRN_CPU_THREADS");
}

TEST(Cores, APinnedCallerDoesNotPinTheWorkers) {
  const Cores all = Cores::ofProcess();
  std::jthread([&] {
    Cores{{all.numbers[0]}}.adopt();
    Cores seen = Cores::ofProcess();
    EXPECT_EQ(seen.numbers, all.numbers);
    seen.threads = 2;
    std::atomic<size_t> workersCores = 0;
    ThreadPool(seen).run(2, [&](unsigned thread, uint64_t, uint64_t) {
      if (cpu_set_t mask; thread != 0 && sched_getaffinity(0, sizeof mask, &mask) == 0)
        workersCores = CPU_COUNT(&mask);
      while (workersCores == 0)
        std::this_thread::yield();
    });
    EXPECT_EQ(workersCores, all.numbers.size());
  }).join();
}

} // namespace
