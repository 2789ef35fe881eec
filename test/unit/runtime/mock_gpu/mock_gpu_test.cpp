// The library on a driver with the habits of Intel's.

#include "driver/mock_gpu.h"
#include "expect.h"

#include <dlfcn.h>

#include <filesystem>
#include <future>
#include <numeric>

using namespace krn;

namespace {

std::string mockPath() {
  return std::filesystem::canonical("/proc/self/exe").parent_path() / "../hosts/libmock_gpu.so";
}

/// Linking to a driver would put its functions in place of the loader's own.
MockGpu &mockGpu() { return **static_cast<MockGpu **>(dlsym(dlopen(mockPath().c_str(), RTLD_LAZY), "mockState")); }

class MockedGpu : public testing::Test {
protected:
  static void SetUpTestSuite() {
    // Naming a libze_krn.so that is not there keeps the library from adding the real one.
    setenv("ZE_ENABLE_ALT_DRIVERS", (mockPath() + ",absent/libze_krn.so").c_str(), 1);
    setenv("ZE_ENABLE_LOADER_INTERCEPT", "1", 1);
    setenv("KRN_CACHE", "off", 1);
    unsetenv("KRN_DEVICE");
  }
  void TearDown() override { mockGpu().onBuild = nullptr; }

  Queue queue;
};

using Floats = std::vector<float>;

TEST_F(MockedGpu, ADiscreteGpuIsTheDefault) {
  EXPECT_EQ(Device::all().at(0).info().name, "mock on-chip");
  EXPECT_EQ(Device::best().info().name, "mock on-card");
  EXPECT_EQ(Device::find("gpu").info().name, "mock on-card");
}

TEST_F(MockedGpu, SourceFollowsADeviceWithoutDoubles) {
  const char *source = R"(
    #ifdef cl_khr_fp64
    typedef double real;
    #else
    typedef float real;
    #endif
    kernel void k(global real *x) { x[0] *= 0.1; x[1] = x[1] > 0.1; x[2] = sizeof(0.1); })";
  Kernel portable = onlyKernel(source), direct = onlyKernel(source, {.device = queue.device()});
  EXPECT_EQ(portable.info().parameters[0].typeName, "double*");
  EXPECT_EQ(direct.info().parameters[0].typeName, "float*");
  for (const Kernel &kernel : {portable, direct}) {
    Floats x{3, 0.1f, 0};
    queue.launch(kernel, {1}, x).wait();
    EXPECT_EQ(x, (Floats{3 * 0.1f, 0, 4}));
    EXPECT_NE(kernel.explain(), "");
  }
}

TEST_F(MockedGpu, OnlyTheKernelThatNeedsDoublesIsRefused) {
  Program program = Program::compile("kernel void wide(global double *x) { *x += 1; }\n"
                                     "kernel void narrow(global float *x) { *x += 1; }");
  Floats x{1};
  queue.launch(program.kernel("narrow"), {1}, x).wait();
  EXPECT_EQ(x[0], 2);
  EXPECT_REFUSED(CompileError, queue.launch(program.kernel("wide"), {1}, nullptr), "<source>:1:");
  EXPECT_REFUSED(DriverError, queue.launch(Program::fromSpirv(program.spirv()).kernel("wide"), {1}, nullptr),
                 "Double type is not supported");
}

TEST_F(MockedGpu, AFailedSpecialisationFallsBackOnce) {
  Kernel kernel = onlyKernel("kernel void add(global int *x, int n) { for (int i = 0; i < n; i++) x[0] += i; }");
  Ints x{0};
  queue.launch(kernel, {1}, x, 3).wait();
  int builds = 0;
  mockGpu().onBuild = [&](auto &) { return ++builds, "out of registers"; };
  for (int launch = 1; launch < 20'000; ++launch) // enough to earn a variant
    queue.launch(kernel, {1}, x, 3).wait();
  EXPECT_EQ(x[0], 60'000);
  EXPECT_EQ(builds, 1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "out of registers", kernel.explain());
}

TEST_F(MockedGpu, ALaunchDoesNotWaitForAnotherVariantToCompile) {
  Kernel kernel = onlyKernel("kernel void set(global int *x, int n) { for (int i = 0; i < n; i++) x[i] = n; }",
                             {.specialise = Specialise::EveryLaunch});
  Ints one(1), two(2);
  queue.launch(kernel, {1}, one, 1).wait();
  std::promise<void> isCompiling, mayFinish;
  mockGpu().onBuild = [&](auto &) { return isCompiling.set_value(), mayFinish.get_future().wait(), ""; };
  auto slow = std::async(std::launch::async, [&] { queue.launch(kernel, {1}, two, 2).wait(); });
  isCompiling.get_future().wait();
  auto quick = std::async(std::launch::async, [&] { queue.launch(kernel, {1}, one, 1).wait(); });
  EXPECT_EQ(quick.wait_for(std::chrono::seconds(20)), std::future_status::ready);
  mayFinish.set_value();
  slow.get();
  EXPECT_EQ(two, (Ints{2, 2}));
}

TEST_F(MockedGpu, AFaultIsReportedWithoutHostAtomicsAndPastBarriers) {
  Kernel kernel = onlyKernel(R"(
    __attribute__((noinline)) void meet() { barrier(CLK_LOCAL_MEM_FENCE); }
    kernel void sums(global int *x, int bad) {
      local int part[16];
      int id = get_local_id(0), own = x[get_global_id(0)];
      part[id] = own;
      for (int step = 8; step > 0; step /= 2) {
        meet();
        assert(get_global_id(0) != bad || step != 4);
        if (id < step) part[id] += part[id + step];
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      x[get_global_id(0)] = part[0] + own;
    })");
  const int hostAllocations = mockGpu().hostAllocations;
  Ints x(32, 1);
  queue.launch(kernel, Range{32}.inGroupsOf({16}), x, -1).wait();
  EXPECT_EQ(x, Ints(32, 17));
  EXPECT_REFUSED(KernelFault, queue.launch(kernel, Range{32}.inGroupsOf({16}), x, 21).wait(), "work-item (21, 0, 0)");
  EXPECT_EQ(mockGpu().hostAllocations, hostAllocations);
}

TEST_F(MockedGpu, SpansThatMeetAreCopiedTogether) {
  Ints all{1, 2, 3, 4};
  Kernel kernel = onlyKernel("kernel void halo(global int *left, global int *right) { right[0] += right[-1]; }");
  queue.launch(kernel, {1}, std::span(all).first(2), std::span(all).last(2)).wait();
  EXPECT_EQ(all, (Ints{1, 2, 5, 4}));
}

TEST_F(MockedGpu, StoredPointersGetIndirectAccess) {
  auto target = queue.shared<int>(1);
  auto table = queue.shared<uint64_t>(1);
  table[0] = reinterpret_cast<uintptr_t>(target.address());
  queue.launch(onlyKernel("kernel void follow(global ulong *table) { *(global int *)*table = 7; }"), {1}, table).wait();
  EXPECT_TRUE(mockGpu().lastLaunchHadIndirectAccess);
  queue.launch(onlyKernel("kernel void direct(global int *x) { ++*x; }"), {1}, target).wait();
  EXPECT_FALSE(mockGpu().lastLaunchHadIndirectAccess);
  EXPECT_EQ(target[0], 8);
}

TEST_F(MockedGpu, EachLaunchThatPrintsIsWaitedFor) {
  Kernel kernel = onlyKernel(R"(kernel void say(int n) { if (n < 0) printf("never\n"); })");
  for (int launch = 0; launch < 200; ++launch)
    queue.launch(kernel, {1}, 1);
  for (Event last = queue.launch(kernel, {1}, 1); !last.isDone();) {
  }
  EXPECT_EQ(mockGpu().launchesNotWaitedFor, 0);
}

TEST_F(MockedGpu, FillsDoNotPileUp) {
  for (bool inOrder : {true, false}) {
    Queue filling({.inOrder = inOrder});
    auto buffer = filling.shared<int>(2000);
    for (int at = 0; at < 2000; ++at)
      filling.fill(buffer.slice(at, 1), 1);
    filling.barrier().wait();
    EXPECT_EQ(std::accumulate(buffer.begin(), buffer.end(), 0), 2000);
    EXPECT_LE(mockGpu().fillPatternsKept, 256);
  }
}

TEST_F(MockedGpu, CopiesEveryLayerAndMakesLineBuffers) {
  for (auto [shape, size] : {std::pair(ImageShape::PlaneArray, Size(2, 2, 3)),
                             {ImageShape::LineArray, Size(4, 3)},
                             {ImageShape::LineBuffer, Size(12)}}) {
    Image image = queue.image({ChannelOrder::R, ChannelType::SignedInt32}, size, shape);
    Ints in(12), out(12);
    std::iota(in.begin(), in.end(), 1);
    queue.copy(image, in);
    queue.copy(out, image).wait();
    EXPECT_EQ(out, in);
  }
}

TEST_F(MockedGpu, AChildOfForkIsRefusedClearly) {
  Kernel kernel = onlyKernel("kernel void nothing() {}");
  Event earlier = queue.launch(kernel, {1});
  EXPECT_EXIT(
      {
        std::cerr << messageOf<Error>([&] { queue.launch(kernel, {1}); }) << messageOf<Error>([&] { earlier.wait(); })
                  << messageOf<Error>([&] { queue.shared<int>(1); });
        _exit(0);
      },
      testing::ExitedWithCode(0), "(cannot be used in a child of fork.*){3}");
}

} // namespace
