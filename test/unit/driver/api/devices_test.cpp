// Starting the driver, its variables, and what it says about itself.
#include "fixture.h"

#include <dlfcn.h>

namespace {

/// A process has one first zeInit, so each of these runs in a new one.
class Start : public testing::Test {
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    useOurDriver();
  }
};

[[noreturn]] void printFirstDevice(ze_init_flags_t flags) {
  ze_device_properties_t properties{};
  if (zeInit(flags) == ZE_RESULT_SUCCESS)
    zeDeviceGetProperties(devicesOf(allDrivers().at(0)).at(0), &properties);
  const bool isOnHost = properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
  const bool hasCuda = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  std::fprintf(stderr, "type %d, on host %d, CUDA %d\n", properties.type, isOnHost, hasCuda);
  std::exit(0);
}

TEST_F(Start, TheCpuComesFirstAndCostsNoCuda) {
  EXPECT_EXIT(printFirstDevice(0), testing::ExitedWithCode(0), "type 2, on host 1, CUDA 0");
}

TEST_F(Start, AskingForGpusHidesTheCpu) {
  EXPECT_EXIT(printFirstDevice(ZE_INIT_FLAG_GPU_ONLY), testing::ExitedWithCode(0), "on host 0");
}

TEST_F(Start, AVariablePresentsTheCpuAsAGpu) {
  EXPECT_EXIT((setenv("KRN_CPU_AS_GPU", "1", 1), printFirstDevice(ZE_INIT_FLAG_GPU_ONLY)), testing::ExitedWithCode(0),
              "type 1, on host 1");
}

[[noreturn]] void printLogOfFailedBuild() {
  setenv("ZE_ENABLE_LOADER_INTERCEPT", "1", 1); // As if there were several drivers.
  zeInit(0);
  const uint8_t input[20] = {};
  const ze_context_desc_t contextDescription{};
  const ze_module_desc_t description{.inputSize = sizeof input, .pInputModule = input};
  ze_context_handle_t context = nullptr;
  ze_module_handle_t module = nullptr;
  ze_module_build_log_handle_t log = nullptr;
  zeContextCreate(allDrivers().at(0), &contextDescription, &context);
  zeModuleCreate(context, devicesOf(allDrivers().at(0)).at(0), &description, &module, &log);
  char text[100] = "";
  size_t size = sizeof text;
  zeModuleBuildLogGetString(log, &size, text);
  std::fputs(text, stderr);
  std::exit(zeModuleBuildLogDestroy(log) != ZE_RESULT_SUCCESS);
}

TEST_F(Start, TheLogOfAFailedBuildSurvivesTheLoader) {
  EXPECT_EXIT(printLogOfFailedBuild(), testing::ExitedWithCode(0), "not SPIR-V");
}

TEST_F(Driver, AVariableExplainsFailures) {
  const auto appendToClosedList = [&] {
    ze_command_list_handle_t list = regularList();
    EXPECT_ZE(zeCommandListClose(list));
    testing::internal::CaptureStderr();
    EXPECT_EQ(zeCommandListAppendBarrier(list, nullptr, 0, nullptr), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    return testing::internal::GetCapturedStderr();
  };
  setenv("KRN_DRIVER_DEBUG", "1", 1);
  EXPECT_EQ(appendToClosedList(), "krn driver: zeCommandListAppendBarrier failed with 0x78000004: the command list is "
                                  "closed; call zeCommandListReset before appending to it\n");
  unsetenv("KRN_DRIVER_DEBUG");
  EXPECT_EQ(appendToClosedList(), "");
}

TEST_F(Driver, CountQueriesClampAndTruncate) {
  ze_driver_extension_properties_t extensions[64]{};
  uint32_t total = 0, count = 64;
  EXPECT_ZE(zeDriverGetExtensionProperties(driver, &total, extensions));
  EXPECT_STREQ(extensions[0].name, "");
  uint32_t one = 1;
  EXPECT_ZE(zeDriverGetExtensionProperties(driver, &one, extensions));
  EXPECT_STREQ(extensions[0].name, ZE_GLOBAL_OFFSET_EXP_NAME);
  EXPECT_STREQ(extensions[1].name, "");
  EXPECT_ZE(zeDriverGetExtensionProperties(driver, &count, extensions));
  EXPECT_EQ(count, total);
  EXPECT_GT(total, 1U);
}

TEST_F(Driver, PropertiesKeepTheChainAndSkipUnknownLinks) {
  ze_eu_count_ext_t units{ZE_STRUCTURE_TYPE_EU_COUNT_EXT};
  ze_base_properties_t unknown{static_cast<ze_structure_type_t>(0x7777), &units};
  ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, &unknown};
  EXPECT_ZE(zeDeviceGetProperties(device, &properties));
  EXPECT_EQ(properties.pNext, &unknown);
  EXPECT_EQ(properties.type, isGpu ? ZE_DEVICE_TYPE_GPU : ZE_DEVICE_TYPE_CPU);
  EXPECT_EQ(properties.timerResolution, 1'000'000'000U);
  EXPECT_GT(units.numTotalEUs, 0U);

  ze_device_properties_t untyped{};
  EXPECT_ZE(zeDeviceGetProperties(device, &untyped));
  EXPECT_EQ(untyped.timerResolution, 1U);
}

TEST_F(Driver, NullsAreErrorsWithoutTheValidationLayer) {
  EXPECT_EQ(zeDeviceGetProperties(device, nullptr), ZE_RESULT_ERROR_INVALID_NULL_POINTER);
  EXPECT_EQ(zeContextGetStatus(nullptr), ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
  EXPECT_EQ(zeCommandListAppendBarrier(now, nullptr, 1, nullptr), ZE_RESULT_ERROR_INVALID_SIZE);
  EXPECT_ZE(zeContextGetStatus(context));
}

TEST_F(Driver, TheSecondQueueGroupCopies) {
  uint32_t count = 3;
  ze_command_queue_group_properties_t groups[3]{};
  EXPECT_ZE(zeDeviceGetCommandQueueGroupProperties(device, &count, groups));
  EXPECT_EQ(groups[1].flags, ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY);
  ze_command_queue_desc_t description{.ordinal = count, .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
  ze_command_list_handle_t list = nullptr;
  EXPECT_EQ(zeCommandListCreateImmediate(context, device, &description, &list), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  description.ordinal = 1;
  EXPECT_ZE(zeCommandListCreateImmediate(context, device, &description, &list));
  const int seven = 7;
  int *copy = shared(1).data();
  EXPECT_ZE(zeCommandListAppendMemoryCopy(own(list, zeCommandListDestroy), copy, &seven, 4, nullptr, 0, nullptr));
  EXPECT_EQ(*copy, 7);
}

TEST_F(Driver, TheGroupsOfACooperativeLaunchMeet) {
  ze_kernel_handle_t kernel = kernelOf(R"(
    kernel void k(global int *arrived) {
      atomic_inc(arrived);
      while (atomic_add(arrived, 0) < get_num_groups(0)) {}
    })");
  ze_group_count_t groups{0, 1, 1};
  const ze_result_t result = zeKernelSuggestMaxCooperativeGroupCount(kernel, &groups.groupCountX);
  ASSERT_EQ(result, isGpu ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : ZE_RESULT_SUCCESS);
  int *arrived = shared(1).data();
  setArguments(kernel, arrived);
  EXPECT_EQ(zeCommandListAppendLaunchCooperativeKernel(now, kernel, &groups, nullptr, 0, nullptr), result);
  EXPECT_EQ(*arrived, int(groups.groupCountX));
  EXPECT_EQ(*arrived > 0, !isGpu);
}

TEST_F(Driver, WhatIsMissingSaysUnsupported) {
  void *memory = nullptr;
  ze_ipc_mem_handle_t shared;
  EXPECT_EQ(zeVirtualMemReserve(context, nullptr, 1 << 16, &memory), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  EXPECT_EQ(zeMemGetIpcHandle(context, allocate(ZE_MEMORY_TYPE_DEVICE, 4), &shared),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  const ze_event_pool_desc_t forSharing{.flags = ZE_EVENT_POOL_FLAG_IPC, .count = 1};
  ze_event_pool_handle_t pool = nullptr;
  ze_ipc_event_pool_handle_t sharedPool;
  EXPECT_ZE(zeEventPoolCreate(context, &forSharing, 0, nullptr, &pool));
  EXPECT_EQ(zeEventPoolGetIpcHandle(own(pool, zeEventPoolDestroy), &sharedPool), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  const ze_external_memory_import_fd_t import{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD};
  const ze_device_mem_alloc_desc_t description{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, &import};
  EXPECT_EQ(zeMemAllocDevice(context, &description, 4, 0, device, &memory), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

} // namespace
