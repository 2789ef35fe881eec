// The boilerplate of Level Zero, for the driver's tests.
#include "fixture.h"

#include "compiler/compiler.h"

#include <spirv-tools/libspirv.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

Words compile(const std::string &source) {
  krn::Diagnostics diagnostics;
  std::optional<Words> words;
  if (const auto module = krn::compiler::compileToIr({{"test.krn", source}}, {}, diagnostics))
    words = krn::compiler::compileToSpirv(*module, {}, diagnostics);
  if (!words)
    throw std::runtime_error(diagnostics.render());
  return *words;
}

Words assemble(const std::string &text) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_4);
  std::string problem;
  tools.SetMessageConsumer([&](auto, auto, auto, const char *message) { problem = message; });
  Words words;
  if (!tools.Assemble(text, &words))
    throw std::runtime_error(problem);
  return words;
}

std::string driverPath() { return std::filesystem::canonical("/proc/self/exe").parent_path() / "../lib/libze_krn.so"; }

void useOurDriver() { setenv("ZE_ENABLE_ALT_DRIVERS", driverPath().c_str(), 1); }

std::vector<ze_driver_handle_t> allDrivers() {
  uint32_t count = 0;
  zeDriverGet(&count, nullptr);
  std::vector<ze_driver_handle_t> drivers(count);
  zeDriverGet(&count, drivers.data());
  return drivers;
}

std::vector<ze_device_handle_t> devicesOf(ze_driver_handle_t driver) {
  uint32_t count = 0;
  zeDeviceGet(driver, &count, nullptr);
  std::vector<ze_device_handle_t> devices(count);
  zeDeviceGet(driver, &count, devices.data());
  return devices;
}

std::string lastFailure() {
  void *function = nullptr;
  const char *text = "";
  if (zeDriverGetExtensionFunctionAddress(allDrivers().at(0), "zeDriverGetLastErrorDescription", &function) ==
      ZE_RESULT_SUCCESS)
    reinterpret_cast<ze_result_t (*)(ze_driver_handle_t, const char **)>(function)(nullptr, &text);
  return text;
}

void inChild(const std::function<void()> &test) {
  std::fflush(nullptr);
  int status = 0;
  if (const pid_t child = fork()) {
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    return;
  }
  alarm(60);
  test();
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure());
}

void Driver::SetUp() {
  useOurDriver();
  ASSERT_EQ(zeInit(0), ZE_RESULT_SUCCESS);
  const char *kind = std::getenv("KRN_DEVICE");
  isGpu = kind && kind == std::string("gpu");
  driver = allDrivers().at(isGpu ? 1 : 0);
  device = devicesOf(driver).at(0);
  const ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  EXPECT_ZE(zeContextCreate(driver, &description, &context));
  own(context, zeContextDestroy);
  now = immediateList(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
}

void Driver::TearDown() {
  for (; !cleanUp_.empty(); cleanUp_.pop_back())
    EXPECT_ZE(cleanUp_.back()());
}

Driver::Build Driver::build(std::span<const std::byte> bytes, ze_module_format_t format,
                            const ze_module_constants_t *constants, const char *flags) {
  const auto *input = reinterpret_cast<const uint8_t *>(bytes.data());
  const ze_module_desc_t description{
      ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, format, bytes.size(), input, flags, constants};
  Build build{};
  ze_module_build_log_handle_t log = nullptr;
  build.result = zeModuleCreate(context, device, &description, &build.module, &log);
  own(build.module, zeModuleDestroy);
  size_t size = 0;
  EXPECT_ZE(zeModuleBuildLogGetString(log, &size, nullptr));
  std::vector<char> text(size, '?');
  EXPECT_ZE(zeModuleBuildLogGetString(log, &size, text.data()));
  EXPECT_ZE(zeModuleBuildLogDestroy(log));
  build.log = text.data();
  return build;
}

ze_module_handle_t Driver::moduleOf(const Words &spirv) {
  const Build built = build(spirv);
  if (built.result != ZE_RESULT_SUCCESS)
    throw std::runtime_error(built.log);
  return built.module;
}

ze_kernel_handle_t Driver::kernelOf(ze_module_handle_t module, const char *name) {
  const ze_kernel_desc_t description{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name};
  ze_kernel_handle_t kernel = nullptr;
  if (zeKernelCreate(module, &description, &kernel) != ZE_RESULT_SUCCESS)
    throw std::runtime_error(lastFailure());
  return own(kernel, zeKernelDestroy);
}

ze_command_list_handle_t Driver::regularList() {
  const ze_command_list_desc_t description{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
  ze_command_list_handle_t list = nullptr;
  EXPECT_ZE(zeCommandListCreate(context, device, &description, &list));
  return own(list, zeCommandListDestroy);
}

ze_command_list_handle_t Driver::immediateList(ze_command_queue_mode_t mode) {
  const ze_command_queue_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .mode = mode};
  ze_command_list_handle_t list = nullptr;
  EXPECT_ZE(zeCommandListCreateImmediate(context, device, &description, &list));
  return own(list, zeCommandListDestroy);
}

ze_command_queue_handle_t Driver::queue() {
  const ze_command_queue_desc_t description{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  ze_command_queue_handle_t queue = nullptr;
  EXPECT_ZE(zeCommandQueueCreate(context, device, &description, &queue));
  return own(queue, zeCommandQueueDestroy);
}

ze_event_handle_t Driver::event(ze_event_pool_flags_t flags) {
  const ze_event_pool_desc_t poolDescription{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, flags, 1};
  ze_event_pool_handle_t pool = nullptr;
  EXPECT_ZE(zeEventPoolCreate(context, &poolDescription, 0, nullptr, &pool));
  const ze_event_desc_t description{ZE_STRUCTURE_TYPE_EVENT_DESC};
  ze_event_handle_t event = nullptr;
  EXPECT_ZE(zeEventCreate(own(pool, zeEventPoolDestroy), &description, &event));
  return own(event, zeEventDestroy);
}

void *Driver::allocate(ze_memory_type_t type, size_t bytes) {
  const ze_device_mem_alloc_desc_t onDevice{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  const ze_host_mem_alloc_desc_t onHost{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *memory = nullptr;
  if (type == ZE_MEMORY_TYPE_HOST)
    EXPECT_ZE(zeMemAllocHost(context, &onHost, bytes, 0, &memory));
  else if (type == ZE_MEMORY_TYPE_DEVICE)
    EXPECT_ZE(zeMemAllocDevice(context, &onDevice, bytes, 0, device, &memory));
  else
    EXPECT_ZE(zeMemAllocShared(context, &onDevice, &onHost, bytes, 0, device, &memory));
  return memory; // The context frees it.
}

void Driver::setArgument(ze_kernel_handle_t kernel, uint32_t index, size_t bytes, const void *value) {
  EXPECT_ZE(zeKernelSetArgumentValue(kernel, index, bytes, value));
}

void Driver::run(ze_kernel_handle_t kernel, uint32_t groups, uint32_t groupSize) {
  const ze_group_count_t count{groups, 1, 1};
  EXPECT_ZE(zeKernelSetGroupSize(kernel, groupSize, 1, 1));
  EXPECT_ZE(zeCommandListAppendLaunchKernel(now, kernel, &count, nullptr, 0, nullptr));
}
