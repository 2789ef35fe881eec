// Mixes the library with Level Zero: asks the driver questions through pNext extensions, and launches a native kernel
// on a krn queue.

#include <krn/krn.h>
#include <krn/level_zero.h>

#include <cstdio>

constexpr const char *Source = "kernel void ramp(global int *out) { out[get_global_id(0)] = get_global_id(0); }";

static void check(ze_result_t result, const char *call) {
  if (result != ZE_RESULT_SUCCESS)
    throw krn::DriverError(call, result);
}
#define CALL(function, ...) check(function(__VA_ARGS__), #function)

int main() {
  krn::Queue queue;
  auto [driver, device, context] = krn::ze::handles(queue.device());

  ze_eu_count_ext_t units{ZE_STRUCTURE_TYPE_EU_COUNT_EXT};
  ze_device_properties_t deviceProperties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, &units};
  CALL(zeDeviceGetProperties, device, &deviceProperties);
  std::printf("%s has %u execution units\n", deviceProperties.name, units.numTotalEUs);

  std::vector<uint32_t> spirv = queue.compile(Source).spirv();
  ze_module_desc_t moduleDescription{ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_IL_SPIRV,
                                     spirv.size() * 4, reinterpret_cast<const uint8_t *>(spirv.data())};
  ze_module_handle_t module = nullptr;
  CALL(zeModuleCreate, context, device, &moduleDescription, &module, nullptr);
  ze_kernel_desc_t kernelDescription{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, "ramp"};
  ze_kernel_handle_t kernel = nullptr;
  CALL(zeKernelCreate, module, &kernelDescription, &kernel);

  ze_kernel_preferred_group_size_properties_t preferred{ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES};
  ze_kernel_properties_t kernelProperties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, &preferred};
  CALL(zeKernelGetProperties, kernel, &kernelProperties);
  std::printf("the kernel prefers groups that are a multiple of %u\n", preferred.preferredMultiple);

  const ze_group_count_t groups{16, 1, 1};
  auto values = queue.shared<int>(groups.groupCountX * preferred.preferredMultiple);
  void *address = values.address();
  CALL(zeKernelSetGroupSize, kernel, preferred.preferredMultiple, 1, 1);
  CALL(zeKernelSetArgumentValue, kernel, 0, sizeof(address), &address);
  krn::ze::append(queue, [&](auto list, auto signal, auto waits) {
    return zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, waits.size(), waits.data());
  });
  queue.forEach(values.size(), "values[i] *= 3", {{"values", values}}).wait();
  CALL(zeKernelDestroy, kernel);
  CALL(zeModuleDestroy, module);

  for (size_t i = 0; i < values.size(); ++i)
    if (values[i] != int(3 * i))
      return 1;
  std::puts("the native launch and the library's ran in order");
}
