// Level Zero through the real loader, on our driver's device of the kind that KRN_DEVICE names.
#pragma once

#include <gtest/gtest.h>
#include <level_zero/ze_api.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#define EXPECT_ZE(call) EXPECT_EQ(call, ZE_RESULT_SUCCESS) << lastFailure()

using Words = std::vector<uint32_t>;
inline constexpr uint64_t Forever = UINT64_MAX, Millisecond = 1'000'000;

/// OpenCL C, through our compiler.
Words compile(const std::string &source);
/// Not validated.
Words assemble(const std::string &text);

/// Points the loader at our driver. Call it before zeInit.
void useOurDriver();
std::string driverPath();
std::vector<ze_driver_handle_t> allDrivers();
std::vector<ze_device_handle_t> devicesOf(ze_driver_handle_t driver);
std::string lastFailure();
/// Runs `test` in a child of fork(), and fails if that fails, crashes or hangs.
void inChild(const std::function<void()> &test);

/// Whatever its functions make is destroyed at the end of the test.
class Driver : public testing::Test {
protected:
  struct Build {
    ze_result_t result;
    ze_module_handle_t module;
    std::string log;
  };

  void SetUp() override;
  void TearDown() override;

  Build build(std::span<const std::byte> bytes, ze_module_format_t format,
              const ze_module_constants_t *constants = nullptr, const char *flags = nullptr);
  Build build(const Words &spirv) { return build(std::as_bytes(std::span(spirv)), ZE_MODULE_FORMAT_IL_SPIRV); }
  ze_module_handle_t moduleOf(const Words &spirv);
  ze_kernel_handle_t kernelOf(ze_module_handle_t module, const char *name = "k");
  ze_kernel_handle_t kernelOf(const std::string &source) { return kernelOf(moduleOf(compile(source))); }

  ze_command_list_handle_t regularList();
  ze_command_list_handle_t immediateList(ze_command_queue_mode_t mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
  ze_command_queue_handle_t queue();
  ze_event_handle_t event(ze_event_pool_flags_t flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE);

  void *allocate(ze_memory_type_t type, size_t bytes);
  template <typename T = int>
  std::span<T> shared(size_t count) {
    const std::span<T> items(static_cast<T *>(allocate(ZE_MEMORY_TYPE_SHARED, count * sizeof(T))), count);
    std::fill(items.begin(), items.end(), T{});
    return items;
  }

  template <typename... Arguments>
  static void setArguments(ze_kernel_handle_t kernel, const Arguments &...arguments) {
    uint32_t index = 0;
    (setArgument(kernel, index++, sizeof(Arguments), &arguments), ...); // NOLINT(bugprone-sizeof-expression)
  }
  static void setArgument(ze_kernel_handle_t kernel, uint32_t index, size_t bytes, const void *value);

  /// Launches along x on `now`.
  void run(ze_kernel_handle_t kernel, uint32_t groups = 1, uint32_t groupSize = 1);

  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  ze_command_list_handle_t now = nullptr; ///< Each command has finished when it has been appended.
  bool isGpu = false;

  template <typename Handle>
  Handle own(Handle handle, ze_result_t (*destroy)(Handle)) {
    if (handle)
      cleanUp_.emplace_back([=] { return destroy(handle); });
    return handle;
  }

private:
  std::vector<std::function<ze_result_t()>> cleanUp_;
};

template <typename T>
std::vector<T> valuesOf(std::span<T> items) {
  return {items.begin(), items.end()};
}
