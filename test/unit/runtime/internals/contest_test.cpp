// The search for the best variant, with real variants and invented times.

#include "runtime/launch/contest.h"
#include "runtime/launch/generic_variants.h"

#include <gtest/gtest.h>

#include <unistd.h>

using namespace krn;
using namespace krn::runtime;

namespace {

constexpr const char *Ramp = "kernel void ramp(global int *out) { out[get_global_id(0)] += get_global_id(0); }";

std::optional<Device> cpu() {
  for (const Device &device : Device::all())
    if (device.info().type == DeviceType::Cpu)
      return device;
  return std::nullopt;
}

class Contests : public testing::Test {
protected:
  Contests() { setenv("KRN_CACHE", folder_.c_str(), 1); }
  ~Contests() override {
    setenv("KRN_CACHE", "off", 1);
    std::filesystem::remove_all(folder_);
  }

  std::unique_ptr<Contest> open() {
    auto contest =
        std::make_unique<Contest>(builder_, passes::LaunchFacts{.dimensions = 1, .globalSize = {{4096, 1, 1}}},
                                  Tuning(), Contest::Rivals::RunnersUp);
    contest->open();
    return contest;
  }

  /// Returns whether the contest wanted the time.
  static bool launch(Contest &contest, double seconds, double secondsIfScalar) {
    const Contest::Turn turn = contest.next(Occasion::Launch);
    if (turn.isTimed)
      contest.record(*turn.variant, turn.variant->subGroupSize == 1 ? secondsIfScalar : seconds);
    if (contest.claimWork())
      contest.advance();
    return turn.isTimed;
  }

  Queue queue{*cpu()};
  Kernel kernel = queue.compile(Ramp).kernel("ramp");

private:
  std::filesystem::path folder_ = testing::TempDir() + "krn-contest-test-" + std::to_string(getpid());
  VariantBuilder builder_{*Access::state(kernel), Access::state(queue.device())};
};

TEST_F(Contests, TheFastestWinsAndALaterProcessStartsWithIt) {
  const auto first = open();
  EXPECT_GT(first->next(Occasion::Rehearsal).variant->subGroupSize, 1U);
  while (launch(*first, 1000, 500)) {
  }
  EXPECT_EQ(first->next(Occasion::Launch).variant->subGroupSize, 1U);

  const auto later = open();
  const Contest::Turn turn = later->next(Occasion::Launch);
  EXPECT_EQ(turn.variant->subGroupSize, 1U);
  EXPECT_FALSE(turn.isTimed);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "width 1 took 0.50 of the time, and won", later->explain(""));
}

TEST_F(Contests, NoRivalIsBuiltUntilTheLaunchesCanPayForIt) {
  const auto contest = open();
  const std::shared_ptr<Variant> holder = contest->next(Occasion::Launch).variant;
  for (int round = 0; round < 100; ++round) {
    EXPECT_TRUE(launch(*contest, 1e-5, 1e-5));
    EXPECT_EQ(contest->next(Occasion::Launch).variant, holder);
  }
}

TEST_F(Contests, EachLaunchRunsOnceWhileVariantsComeAndGo) {
  std::vector<int> out(1 << 20), expected(out.size());
  int launches = 0;
  for (; kernel.explain().find("measured: ") == std::string::npos; ++launches) {
    ASSERT_LT(launches, 1'000'000);
    queue.launch(kernel, {out.size()}, out).wait();
  }
  for (unsigned index = 0; index < expected.size(); ++index)
    expected[index] = int(index * launches);
  EXPECT_EQ(out, expected);
}

TEST_F(Contests, AGpuTimesItsOwnLaunches) {
  const Queue gpu;
  if (gpu.device().info().vendorId != NvidiaVendorId)
    GTEST_SKIP() << "the default device is no NVIDIA GPU";
  const Kernel ramp = gpu.compile(Ramp).kernel("ramp");
  const Buffer<int> out = gpu.allocate<int>(1 << 26);
  gpu.fill(out, 0);
  int launches = 0;
  for (; ramp.explain().find("measured: ") == std::string::npos; ++launches) {
    ASSERT_LT(launches, 100'000);
    if (const Event launch = gpu.launch(ramp, {out.size()}, out); launches % 8 == 0)
      launch.wait();
  }
  std::vector<int> first(3);
  gpu.copy(first, out.slice(0, 3)).wait();
  EXPECT_EQ(first, (std::vector{0, launches, 2 * launches}));
}

TEST_F(Contests, ALargeKernelStartsAsADraft) {
  std::string source = "kernel void mix(global uint *data) { uint x = data[get_global_id(0)];";
  unsigned expected = 1;
  for (unsigned step = 0; step < 700; ++step) {
    source += "x = (x ^ x >> 3) * " + std::to_string(2 * step + 3) + ";";
    expected = (expected ^ expected >> 3) * (2 * step + 3);
  }
  const Kernel large = queue.compile(source + "data[get_global_id(0)] = x; }").kernel("mix");
  std::vector<unsigned> data{1};
  queue.launch(large, {1}, data).wait();
  EXPECT_EQ(data[0], expected);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "this is a draft", large.explain());

  VariantBuilder builder(*Access::state(large), Access::state(queue.device()));
  GenericVariants generics(builder, Finish::Draft);
  EXPECT_TRUE(generics.get({}, "")->isDraft);
  EXPECT_FALSE(generics.recordDraft(0.6, 1));
  EXPECT_TRUE(generics.recordDraft(0.6, 1));
  EXPECT_FALSE(generics.recordDraft(0.6, 1));
  generics.replaceDrafts();
  EXPECT_FALSE(generics.ready({})->isDraft);
  EXPECT_FALSE(GenericVariants(builder, Finish::Draft).get({}, "")->isDraft) << "the cache has the optimised code";

  const Kernel looping = queue.compile(source + "while (x % 64 > 1) x = x * 5 + 1; *data = x; }").kernel("mix");
  queue.launch(looping, {1}, data).wait();
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "this is a draft", looping.explain());
}

} // namespace
