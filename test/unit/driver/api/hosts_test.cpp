// What host programs do around the driver: they fork, launch from several threads and set locales.
#include "fixture.h"

#include <llvm/Support/Compiler.h>

#include <unistd.h>

#include <atomic>
#include <clocale>
#include <filesystem>
#include <fstream>
#include <thread>

namespace {

/// Says in state[0] that it has begun, and runs until state[1] is set.
constexpr const char *Blocker = R"(
  kernel void k(volatile global int *state) { atomic_inc(state); while (state[1] == 0) {} })";
constexpr const char *Counter = "kernel void k(global int *count) { atomic_inc(count); }";

class Hosts : public Driver {
protected:
  void SetUp() override {
    Driver::SetUp();
    if (isGpu)
      GTEST_SKIP() << "these are about the CPU's threads";
    state = shared(2).data();
    count = shared(1).data();
    blocker = kernelOf(Blocker);
    counter = kernelOf(Counter);
    setArguments(blocker, state);
    setArguments(counter, count);
  }

  /// Keeps every thread of the pool, and `list`, busy until `release`.
  std::jthread block(ze_command_list_handle_t list, ze_event_handle_t done = nullptr) {
    std::jthread thread([=, this] {
      const ze_group_count_t groups{64, 1, 1};
      EXPECT_ZE(zeCommandListAppendLaunchKernel(list, blocker, &groups, done, 0, nullptr));
    });
    while (std::atomic_ref(state[0]) == 0)
      std::this_thread::yield();
    return thread;
  }
  void release() { std::atomic_ref(state[1]).store(1); }

  uint32_t threadsOfDevice() {
    ze_device_properties_t properties{};
    EXPECT_ZE(zeDeviceGetProperties(device, &properties));
    return properties.numSubslicesPerSlice;
  }

  int *state = nullptr, *count = nullptr;
  ze_kernel_handle_t blocker = nullptr, counter = nullptr;
};

TEST_F(Hosts, AShortLaunchDoesNotWaitForAnotherThreadsLongOne) {
  const std::jthread other = block(immediateList());
  run(counter, 1000);
  EXPECT_EQ(*count, 1000);
  release();
}

// ThreadSanitizer lets no child of a threaded process start threads, and AddressSanitizer's allocator may be locked
// there.
#if !LLVM_THREAD_SANITIZER_BUILD && !LLVM_ADDRESS_SANITIZER_BUILD

TEST_F(Hosts, AChildUsesTheListAndThePoolThatWereBusyAtTheFork) {
  ze_event_handle_t done = event();
  const std::jthread other = block(now, done);
  inChild([&] {
    run(counter, 1000);
    EXPECT_EQ(*count, 1000);
    const std::filesystem::directory_iterator threads("/proc/self/task");
    EXPECT_EQ(std::distance(threads, {}), threadsOfDevice());
    EXPECT_EQ(zeEventHostSynchronize(done, Forever), ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
    EXPECT_NE(lastFailure().find("forked"), std::string::npos);
    TearDown();
  });
  release();
  EXPECT_ZE(zeEventHostSynchronize(done, Forever));
}

TEST_F(Hosts, AChildCompilesWhileTheParentsThreadsDid) {
  const Words spirv = compile(Counter);
  const std::jthread other([&](const std::stop_token &stop) {
    while (!stop.stop_requested()) {
      const ze_module_desc_t description{.format = ZE_MODULE_FORMAT_IL_SPIRV,
                                         .inputSize = spirv.size() * sizeof(uint32_t),
                                         .pInputModule = reinterpret_cast<const uint8_t *>(spirv.data()),
                                         .pBuildFlags = "-explain"};
      ze_module_handle_t module = nullptr;
      EXPECT_ZE(zeModuleCreate(context, device, &description, &module, nullptr));
      EXPECT_ZE(zeModuleDestroy(module));
      EXPECT_ZE(zeMemFree(context, allocate(ZE_MEMORY_TYPE_SHARED, 64)));
    }
  });
  for (int child = 0; child < 10; ++child)
    inChild([&] {
      ze_kernel_handle_t kernel = kernelOf(moduleOf(spirv));
      int *own = shared(1).data();
      setArguments(kernel, own);
      run(kernel, 100);
      EXPECT_EQ(*own, 100);
    });
}

#endif

TEST_F(Driver, PrintfIgnoresTheHostsLocale) {
  // Few systems have a locale with a decimal comma installed, so the test makes one.
  const std::filesystem::path folder = testing::TempDir() + "krn-locale-" + std::to_string(getpid());
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "characters") << "CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n";
  std::ofstream(folder / "source") << "LC_NUMERIC\ndecimal_point \"<U002C>\"\ngrouping -1\nEND LC_NUMERIC\n";
  const std::string command =
      "cd '" + folder.string() + "' && localedef -c -f ./characters -i ./source ./comma 2>/dev/null";
  std::ignore = std::system(command.c_str()); // It complains of the missing categories.
  setenv("LOCPATH", folder.c_str(), 1);
  const bool isSet = std::setlocale(LC_NUMERIC, "comma");
  unsetenv("LOCPATH");
  std::filesystem::remove_all(folder);
  ASSERT_TRUE(isSet);

  testing::internal::CaptureStdout();
  run(kernelOf(R"(kernel void k(void) { printf("%.2f %v2hlg ", 2.5f, (float2)(0.5f, 1.5f)); })"));
  std::printf("%.1f", 3.5);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "2.50 0.5,1.5 3,5");
  std::setlocale(LC_NUMERIC, "C");
}

} // namespace
