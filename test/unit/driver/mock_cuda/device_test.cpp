// The NVIDIA device on systems that we cannot run on. CUDA starts once in a process, so each test has one of its own.
#include "../api/fixture.h"
#include "library/cuda.h"

#include <cstring>

namespace {

void start() {
  useOurDriver();
  EXPECT_ZE(zeInit(0));
}

std::string missingDevices() {
  void *function = nullptr;
  EXPECT_ZE(zeDriverGetExtensionFunctionAddress(allDrivers().at(0), "krnDriverMissingDevices", &function));
  return reinterpret_cast<const char *(*)()>(function)();
}

struct Gpu {
  Gpu() {
    const ze_context_desc_t description{};
    EXPECT_ZE(zeContextCreate(driver, &description, &context));
  }

  ze_result_t allocateShared(void **memory) const {
    const ze_device_mem_alloc_desc_t onDevice{};
    const ze_host_mem_alloc_desc_t onHost{};
    return zeMemAllocShared(context, &onDevice, &onHost, 64, 0, device, memory);
  }

  ze_driver_handle_t driver = (start(), allDrivers().at(1));
  ze_device_handle_t device = devicesOf(driver).at(0);
  ze_context_handle_t context = nullptr;
};

TEST(MockCuda, SaysWhyItDidNotStart) {
  inChild([] {
    mockCuda.initStatus = 803;
    start();
    EXPECT_EQ(missingDevices(), "NVIDIA: cuInit: unsupported display driver (CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)\n");
    EXPECT_EQ(devicesOf(allDrivers().at(0)).size(), 1U);
  });
}

TEST(MockCuda, SaysThatAGpuIsTooOld) {
  inChild([] {
    mockCuda.computeCapability = 6;
    start();
    EXPECT_EQ(missingDevices(), "NVIDIA GPU 0: it is older than Volta (compute capability 7.0)\n");
  });
}

TEST(MockCuda, DescribesTheGpu) {
  inChild([] {
    const Gpu gpu;
    EXPECT_EQ(missingDevices(), "");
    ze_device_properties_t properties{};
    EXPECT_ZE(zeDeviceGetProperties(gpu.device, &properties));
    EXPECT_EQ(properties.deviceId, 0x2330U);
    ze_device_module_properties_t module{};
    EXPECT_ZE(zeDeviceGetModuleProperties(gpu.device, &module));
    EXPECT_EQ(module.maxArgumentsSize, 4048U);
  });
}

TEST(MockCuda, AVariablePutsTheGpuFirstOrHidesIt) {
  for (const bool isGpu : {true, false})
    inChild([=] {
      setenv("KRN_DRIVER_DEVICE", isGpu ? "gpu" : "cpu", 1);
      start();
      ze_device_properties_t properties{};
      EXPECT_ZE(zeDeviceGetProperties(devicesOf(allDrivers().at(0)).at(0), &properties));
      EXPECT_EQ(properties.type, isGpu ? ZE_DEVICE_TYPE_GPU : ZE_DEVICE_TYPE_CPU);
      EXPECT_EQ(allDrivers().size(), isGpu ? 2U : 1U);
    });
}

TEST(MockCuda, TheDriversIdFollowsNvidiasVersion) {
  inChild([] {
    const Gpu gpu;
    ze_driver_properties_t before{}, after{};
    EXPECT_ZE(zeDriverGetProperties(gpu.driver, &before));
    mockCuda.version += 10;
    EXPECT_ZE(zeDriverGetProperties(gpu.driver, &after));
    EXPECT_NE(std::memcmp(&before.uuid, &after.uuid, sizeof before.uuid), 0);
  });
}

TEST(MockCuda, SharedMemoryIsManagedOnlyIfTheHostMayTouchItBesideKernels) {
  for (const bool isConcurrent : {true, false})
    inChild([=] {
      mockCuda.hasConcurrentManagedAccess = isConcurrent;
      void *memory = nullptr;
      EXPECT_ZE(Gpu().allocateShared(&memory));
      EXPECT_EQ(mockCuda.managedAllocations, isConcurrent ? 1 : 0);
      EXPECT_EQ(mockCuda.mappedAllocations, isConcurrent ? 0 : 1);
    });
}

TEST(MockCuda, AChildOfForkGetsAnErrorAndNeverCallsCuda) {
  inChild([] {
    const Gpu gpu;
    void *memory = nullptr;
    EXPECT_ZE(gpu.allocateShared(&memory));
    const ze_command_queue_desc_t description{};
    ze_command_list_handle_t list = nullptr;
    EXPECT_ZE(zeCommandListCreateImmediate(gpu.context, gpu.device, &description, &list));
    inChild([&] {
      const int pushes = mockCuda.contextPushes, zero = 0;
      EXPECT_EQ(zeCommandListAppendMemoryFill(list, memory, &zero, 4, 4, nullptr, 0, nullptr),
                ZE_RESULT_ERROR_DEVICE_LOST);
      EXPECT_NE(lastFailure().find("cannot be used after fork()"), std::string::npos) << lastFailure();
      EXPECT_EQ(gpu.allocateShared(&memory), ZE_RESULT_ERROR_DEVICE_LOST);
      EXPECT_ZE(zeCommandListDestroy(list));
      EXPECT_ZE(zeContextDestroy(gpu.context));
      EXPECT_EQ(mockCuda.contextPushes, pushes);
    });
    EXPECT_ZE(gpu.allocateShared(&memory));
  });
}

} // namespace
