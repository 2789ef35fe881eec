// The NVIDIA device by its back-end interface. These are skipped where there is no GPU.
#include "driver/backend.h"
#include "driver/cuda/context.h"

#include <gtest/gtest.h>

#include <dlfcn.h>

#include <numeric>
#include <thread>

namespace krn::driver {
namespace {

using namespace std::chrono_literals;
constexpr auto Forever = std::chrono::nanoseconds::max();

/// Spins until the word at its argument is not zero.
constexpr const char *AwaitPtx = R"(.version 7.1
.target sm_70
.address_size 64
.visible .entry await(.param .u64 flag, .param .align 8 .b8 state[48]) {
  .reg .u64 %address; .reg .u32 %value; .reg .pred %unset;
  ld.param.u64 %address, [flag];
again:
  ld.volatile.global.u32 %value, [%address];
  setp.eq.u32 %unset, %value, 0;
  @%unset bra again;
  ret;
})";

class Gpu : public testing::Test {
protected:
  void SetUp() override {
    std::string missing;
    auto devices = createCudaDevices(missing);
    if (devices.empty())
      GTEST_SKIP() << missing;
    device = std::move(devices[0]);
    stream = device->createStream();
  }

  /// Holds up the stream until the result is set.
  volatile uint32_t &block() {
    auto *flag = new (device->allocate(MemoryKind::Host, 4, 4)) uint32_t(0);
    kernel = device->load({"await", {{ParameterInfo::Kind::Pointer, 0, 8, 8}}, 8}, AwaitPtx);
    auto bytes = std::as_bytes(std::span(&flag, 1));
    stream->launch(*kernel, {.arguments = {bytes.begin(), bytes.end()}});
    return *flag;
  }

  std::vector<uint8_t> read(const void *memory, size_t bytes) {
    std::vector<uint8_t> result(bytes);
    stream->copy(result.data(), memory, {bytes});
    stream->mark(Timing::Off)->wait(Forever);
    return result;
  }

  std::unique_ptr<Device> device;
  std::unique_ptr<NativeKernel> kernel;
  std::unique_ptr<Stream> stream;
};

TEST_F(Gpu, MarkersDoNotWaitForLaterWork) {
  auto before = stream->mark(Timing::Off);
  volatile uint32_t &flag = block();
  auto after = stream->mark(Timing::Off);
  EXPECT_TRUE(before->wait(5s));
  EXPECT_FALSE(after->wait(0ns));
  EXPECT_FALSE(after->wait(3ms));
  flag = 1;
  EXPECT_TRUE(after->wait(Forever));
}

TEST_F(Gpu, TimedMarkersFollowTheDevicesClock) {
  uint64_t early = device->now();
  volatile uint32_t &flag = block();
  auto end = stream->mark(Timing::On);
  std::this_thread::sleep_for(20ms);
  flag = 1;
  end->wait(Forever);
  EXPECT_GE(end->nanoseconds(), early + 20ms / 1ns);
  EXPECT_LE(end->nanoseconds(), device->now() + 20ms / 1ns);
}

TEST_F(Gpu, FillsWithAnyPatternAtAnyAddress) {
  auto *memory = static_cast<uint8_t *>(device->allocate(MemoryKind::Device, 1024, 1));
  for (size_t size : {1, 2, 4, 8, 128})
    for (size_t offset : {0, 1, 4}) {
      std::vector<uint8_t> pattern(size), expected(1024);
      stream->fill(memory, std::as_bytes(std::span(pattern)), 1024);
      std::iota(pattern.begin(), pattern.end(), 1);
      stream->fill(memory + offset, std::as_bytes(std::span(pattern)), size * 6);
      for (size_t at = 0; at < size * 6; ++at)
        expected[offset + at] = pattern[at % size];
      EXPECT_EQ(read(memory, 1024), expected) << size << " bytes at " << offset;
    }
}

TEST_F(Gpu, CopiesBoxesWithOddPitches) {
  std::vector<uint8_t> source(64);
  std::iota(source.begin(), source.end(), 0);
  void *first = device->allocate(MemoryKind::Device, 64, 1), *second = device->allocate(MemoryKind::Shared, 8, 1);
  stream->copy(first, source.data(), {2, 2, 2, 3, 7, 5, 11});
  stream->copy(second, first, {2, 2, 2, 2, 4, 3, 7});
  EXPECT_EQ(read(second, 8), (std::vector<uint8_t>{0, 1, 5, 6, 11, 12, 16, 17}));
}

TEST_F(Gpu, AlignsAllocations) {
  for (MemoryKind kind : {MemoryKind::Host, MemoryKind::Device, MemoryKind::Shared})
    for (uint64_t align : {1, 65536, 65536}) {
      void *memory = device->allocate(kind, 100, align);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % align, 0U);
    }
}

TEST_F(Gpu, RefusesMoreSharedMemoryThanIsFree) {
  try {
    device->free(MemoryKind::Shared, device->allocate(MemoryKind::Shared, device->info().memoryBytes, 1));
    ADD_FAILURE() << "granted";
  } catch (const Error &error) {
    EXPECT_EQ(error.result(), ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  }
}

TEST_F(Gpu, ExplainsCodeThatItCannotLoad) {
  try {
    device->load({"await"}, std::string(AwaitPtx) + "nonsense;");
    ADD_FAILURE() << "loaded";
  } catch (const Error &error) {
    EXPECT_NE(std::string(error.what()).find("nonsense"), std::string::npos) << error.what();
  }
}

TEST_F(Gpu, LeavesTheThreadsContextAsItWas) {
  auto current = [] {
    cuda::ContextHandle context = nullptr;
    void *getCurrent = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent");
    cuda::check(reinterpret_cast<cuda::Status (*)(cuda::ContextHandle *)>(getCurrent)(&context), "cuCtxGetCurrent");
    return context;
  };
  auto use = [&] {
    block() = 1;
    stream->mark(Timing::On)->wait(Forever);
  };
  use();
  EXPECT_EQ(current(), nullptr);
  cuda::Context own(0);
  cuda::Current scope(own.handle());
  use();
  EXPECT_EQ(current(), own.handle());
}

} // namespace
} // namespace krn::driver
