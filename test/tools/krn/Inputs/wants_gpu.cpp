// A Level Zero program that knows nothing of krn. It asks for GPUs, takes the first, and launches the kernel `add` of
// the SPIR-V on its standard input three times.

#include <level_zero/ze_api.h>

#include <cstdio>
#include <iostream>
#include <iterator>
#include <vector>

#define CALL(function, ...)                                                                                            \
  if (function(__VA_ARGS__) != ZE_RESULT_SUCCESS)                                                                      \
  return std::puts(#function " failed"), 1

int main() {
  uint32_t one = 1;
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  ze_device_properties_t properties{};
  CALL(zeInit, ZE_INIT_FLAG_GPU_ONLY);
  CALL(zeDriverGet, &one, &driver);
  CALL(zeDeviceGet, driver, &one, &device);
  CALL(zeDeviceGetProperties, device, &properties);

  const std::vector<uint8_t> spirv(std::istreambuf_iterator<char>(std::cin), {});
  const ze_context_desc_t contextDescription{};
  const ze_module_desc_t moduleDescription{.inputSize = spirv.size(), .pInputModule = spirv.data()};
  const ze_kernel_desc_t kernelDescription{.pKernelName = "add"};
  const ze_command_queue_desc_t queueDescription{.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
  const ze_host_mem_alloc_desc_t memoryDescription{};
  ze_context_handle_t context = nullptr;
  ze_module_handle_t module = nullptr;
  ze_kernel_handle_t kernel = nullptr;
  ze_command_list_handle_t list = nullptr;
  void *memory = nullptr;
  CALL(zeContextCreate, driver, &contextDescription, &context);
  CALL(zeModuleCreate, context, device, &moduleDescription, &module, nullptr);
  CALL(zeKernelCreate, module, &kernelDescription, &kernel);
  CALL(zeCommandListCreateImmediate, context, device, &queueDescription, &list);
  CALL(zeMemAllocHost, context, &memoryDescription, sizeof(int), 0, &memory);

  int &sum = *static_cast<int *>(memory) = 0;
  const ze_group_count_t groups{1, 1, 1};
  CALL(zeKernelSetArgumentValue, kernel, 0, sizeof memory, &memory);
  for (int launch = 0; launch < 3; ++launch)
    CALL(zeCommandListAppendLaunchKernel, list, kernel, &groups, nullptr, 0, nullptr);
  std::printf("%d on a %s\n", sum, properties.type == ZE_DEVICE_TYPE_GPU ? "GPU" : "CPU");
}
