// The loader finds the tables that are not here in our real driver, which this library is linked to.
#include "mock_gpu.h"

#include <level_zero/ze_ddi.h>

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

__attribute__((visibility("default"))) MockGpu *mockState = new MockGpu;

namespace {

MockGpu &mockGpu() { return *mockState; }

ze_dditable_t real;

struct Books {
  std::mutex mutex;
  std::set<ze_event_handle_t> launches;
  std::map<ze_command_list_handle_t, int> fills;
  std::map<ze_image_handle_t, ze_image_region_t> firstLayers;
};
Books &books = *new Books;

/// An integrated GPU is listed first. It answers questions as the discrete one does, and runs nothing.
char integratedTag;
const auto integrated = reinterpret_cast<ze_device_handle_t>(&integratedTag);
ze_device_handle_t discrete;

template <auto Query, typename... Rest>
ze_result_t askDiscrete(ze_device_handle_t, Rest... rest) {
  return (real.Device.*Query)(discrete, rest...);
}

/// As Intel's, it is nothing like the loader's wrapper of a handle.
struct Log {
  const void *padding[2]{};
  std::string text;
};

bool usesDoubles(const std::vector<uint32_t> &words) {
  constexpr uint32_t Capability = 2 << 16 | 17, Float64 = 10;
  for (size_t at = 5; words[at] == Capability; at += 2)
    if (words[at + 1] == Float64)
      return true;
  return false;
}

void change(ze_driver_dditable_t &table) {
  table.pfnGet = [](uint32_t *count, ze_driver_handle_t *drivers) {
    *count = 1; // The CPU's is first.
    return drivers ? real.Driver.pfnGet(count, drivers) : ZE_RESULT_SUCCESS;
  };
}

void change(ze_device_dditable_t &table) {
  using Table = ze_device_dditable_t;
  table.pfnGet = [](ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *devices) {
    uint32_t one = 1;
    ze_result_t result = real.Device.pfnGet(driver, &one, &discrete);
    *count = 2;
    if (devices)
      devices[0] = integrated, devices[1] = discrete;
    return result;
  };
  table.pfnGetProperties = [](ze_device_handle_t device, ze_device_properties_t *properties) {
    ze_result_t result = real.Device.pfnGetProperties(discrete, properties);
    properties->type = ZE_DEVICE_TYPE_GPU;
    properties->vendorId = 0x8086;
    properties->flags = device == integrated ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0;
    std::ranges::copy(device == integrated ? "mock on-chip" : "mock on-card", properties->name);
    return result;
  };
  table.pfnGetModuleProperties = [](ze_device_handle_t, ze_device_module_properties_t *properties) {
    ze_result_t result = real.Device.pfnGetModuleProperties(discrete, properties);
    properties->flags &= ~ZE_DEVICE_MODULE_FLAG_FP64;
    return result;
  };
  table.pfnGetMemoryAccessProperties = [](ze_device_handle_t, ze_device_memory_access_properties_t *properties) {
    ze_result_t result = real.Device.pfnGetMemoryAccessProperties(discrete, properties);
    properties->hostAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
    properties->sharedSystemAllocCapabilities = 0;
    return result;
  };
  table.pfnGetComputeProperties = askDiscrete<&Table::pfnGetComputeProperties>;
  table.pfnGetCacheProperties = askDiscrete<&Table::pfnGetCacheProperties>;
  table.pfnGetMemoryProperties = askDiscrete<&Table::pfnGetMemoryProperties>;
  table.pfnGetImageProperties = askDiscrete<&Table::pfnGetImageProperties>;
  table.pfnGetCommandQueueGroupProperties = askDiscrete<&Table::pfnGetCommandQueueGroupProperties>;
}

void change(ze_module_dditable_t &table) {
  table.pfnCreate = [](ze_context_handle_t context, ze_device_handle_t device, const ze_module_desc_t *description,
                       ze_module_handle_t *module, ze_module_build_log_handle_t *logHandle) {
    auto *log = new Log;
    *logHandle = reinterpret_cast<ze_module_build_log_handle_t>(log);
    if (description->format == ZE_MODULE_FORMAT_IL_SPIRV) {
      std::vector<uint32_t> words(description->inputSize / 4);
      std::memcpy(words.data(), description->pInputModule, description->inputSize);
      log->text = usesDoubles(words)  ? "Double type is not supported on this platform."
                  : mockGpu().onBuild ? mockGpu().onBuild(words)
                                      : "";
    }
    return log->text.empty() ? real.Module.pfnCreate(context, device, description, module, nullptr)
                             : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  };
}

void change(ze_module_build_log_dditable_t &table) {
  table.pfnDestroy = [](ze_module_build_log_handle_t log) {
    delete reinterpret_cast<Log *>(log);
    return ZE_RESULT_SUCCESS;
  };
  table.pfnGetString = [](ze_module_build_log_handle_t log, size_t *size, char *out) {
    const std::string &text = reinterpret_cast<Log *>(log)->text;
    *size = text.size() + 1;
    if (out)
      std::memcpy(out, text.c_str(), *size);
    return ZE_RESULT_SUCCESS;
  };
}

void change(ze_mem_dditable_t &table) {
  table.pfnAllocHost = [](auto... arguments) {
    ++mockGpu().hostAllocations;
    return real.Mem.pfnAllocHost(arguments...);
  };
}

void change(ze_image_dditable_t &table) {
  table.pfnCreate = [](ze_context_handle_t context, ze_device_handle_t device, const ze_image_desc_t *description,
                       ze_image_handle_t *image) {
    if (description->type == ZE_IMAGE_TYPE_BUFFER)
      return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    ze_result_t result = real.Image.pfnCreate(context, device, description, image);
    const std::lock_guard lock(books.mutex);
    books.firstLayers[*image] = {0, 0, 0, uint32_t(description->width), description->height, description->depth};
    return result;
  };
}

const ze_image_region_t *orFirstLayer(const ze_image_region_t *region, ze_image_handle_t image) {
  const std::lock_guard lock(books.mutex);
  return region ? region : &books.firstLayers[image];
}

void change(ze_command_list_dditable_t &table) {
  using List = ze_command_list_handle_t;
  table.pfnAppendImageCopyFromMemory = [](List list, ze_image_handle_t to, const void *from,
                                          const ze_image_region_t *region, auto... events) {
    return real.CommandList.pfnAppendImageCopyFromMemory(list, to, from, orFirstLayer(region, to), events...);
  };
  table.pfnAppendImageCopyToMemory = [](List list, void *to, ze_image_handle_t from, const ze_image_region_t *region,
                                        auto... events) {
    return real.CommandList.pfnAppendImageCopyToMemory(list, to, from, orFirstLayer(region, from), events...);
  };
  table.pfnAppendLaunchKernel = [](List list, ze_kernel_handle_t kernel, const ze_group_count_t *count,
                                   ze_event_handle_t signal, auto... waits) {
    ze_kernel_indirect_access_flags_t flags = 0;
    real.Kernel.pfnGetIndirectAccess(kernel, &flags);
    mockGpu().lastLaunchHadIndirectAccess = flags == 7;
    if (const std::lock_guard lock(books.mutex); signal) {
      books.launches.insert(signal);
      ++mockGpu().launchesNotWaitedFor;
    }
    return real.CommandList.pfnAppendLaunchKernel(list, kernel, count, signal, waits...);
  };
  table.pfnAppendMemoryFill = [](List list, auto... rest) {
    const std::lock_guard lock(books.mutex);
    ++books.fills[list];
    ++mockGpu().fillPatternsKept;
    return real.CommandList.pfnAppendMemoryFill(list, rest...);
  };
  table.pfnDestroy = [](List list) {
    const std::lock_guard lock(books.mutex);
    mockGpu().fillPatternsKept -= books.fills[list];
    books.fills.erase(list);
    return real.CommandList.pfnDestroy(list);
  };
}

void change(ze_kernel_dditable_t &) {}

void change(ze_event_dditable_t &table) {
  table.pfnHostSynchronize = [](ze_event_handle_t event, uint64_t timeout) {
    ze_result_t result = real.Event.pfnHostSynchronize(event, timeout);
    const std::lock_guard lock(books.mutex);
    mockGpu().launchesNotWaitedFor -= int(books.launches.erase(event));
    return result;
  };
}

template <typename Table>
ze_result_t changed(const char *getter, ze_api_version_t version, Table *table, Table &original) {
  void *get = dlsym(dlopen("libze_krn.so", RTLD_LAZY), getter);
  ze_result_t result = reinterpret_cast<ze_result_t (*)(ze_api_version_t, Table *)>(get)(version, table);
  original = *table;
  change(*table);
  return result;
}

} // namespace

#define CHANGED_TABLE(Name, name)                                                                                      \
  ze_result_t ZE_APICALL zeGet##Name##ProcAddrTable(ze_api_version_t version, ze_##name##_dditable_t *table) {         \
    return changed(__func__, version, table, real.Name);                                                               \
  }

CHANGED_TABLE(Driver, driver)
CHANGED_TABLE(Device, device)
CHANGED_TABLE(Module, module)
CHANGED_TABLE(ModuleBuildLog, module_build_log)
CHANGED_TABLE(Mem, mem)
CHANGED_TABLE(Image, image)
CHANGED_TABLE(CommandList, command_list)
CHANGED_TABLE(Event, event)
CHANGED_TABLE(Kernel, kernel)
