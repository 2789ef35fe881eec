// Modules, native binaries, kernels and launches.
#include "fixture.h"

#include "support/own_driver.h"

#include <dlfcn.h>

#include <thread>

namespace {

constexpr const char *TwoKernels = "kernel void k(global int *out) { *out = 1; }"
                                   "kernel void other(global int *out) { *out = 2; }";

class Kernels : public Driver {
protected:
  int resultOf(ze_kernel_handle_t kernel) {
    int *out = shared(1).data();
    setArguments(kernel, out);
    run(kernel);
    return *out;
  }

  static std::string nativeBinaryOf(ze_module_handle_t module) {
    size_t size = 0;
    EXPECT_ZE(zeModuleGetNativeBinary(module, &size, nullptr));
    std::string binary(size, '\0');
    EXPECT_ZE(zeModuleGetNativeBinary(module, &size, reinterpret_cast<uint8_t *>(binary.data())));
    return binary;
  }

  Build load(const std::string &binary) { return build(std::as_bytes(std::span(binary)), ZE_MODULE_FORMAT_NATIVE); }
};

std::string compileOffline(KrnDriverOutput output, const Words &spirv, int expectedStatus = 0) {
  void *library = dlopen(driverPath().c_str(), RTLD_LAZY);
  auto *compile = reinterpret_cast<decltype(&krnDriverCompile)>(dlsym(library, "krnDriverCompile"));
  const auto receive = [](void *text, const char *data, size_t bytes) {
    static_cast<std::string *>(text)->assign(data, bytes);
  };
  std::string text;
  EXPECT_EQ(compile(output, spirv.data(), spirv.size() * sizeof(uint32_t), receive, &text), expectedStatus) << text;
  dlclose(library);
  return text;
}

TEST_F(Kernels, AreListedAndFoundByName) {
  ze_module_handle_t module = moduleOf(compile(TwoKernels));
  const char *names[3] = {};
  uint32_t count = 3;
  EXPECT_ZE(zeModuleGetKernelNames(module, &count, names));
  ASSERT_EQ(count, 2U);
  EXPECT_STREQ(names[1], "other");
  EXPECT_EQ(resultOf(kernelOf(module, "other")), 2);

  char name[4];
  size_t size = sizeof name;
  EXPECT_ZE(zeKernelGetName(kernelOf(module, "other"), &size, name));
  EXPECT_STREQ(name, "oth");
  const ze_kernel_desc_t missing{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, "absent"};
  ze_kernel_handle_t kernel = nullptr;
  EXPECT_EQ(zeKernelCreate(module, &missing, &kernel), ZE_RESULT_ERROR_INVALID_KERNEL_NAME);
}

TEST_F(Kernels, TakeEveryKindOfArgument) {
  ze_kernel_handle_t kernel = kernelOf(R"(
    typedef struct { char tag; double value; } Pair;
    kernel void k(char c, global int *out, short3 v, local int *a, Pair pair, local int *b, global int *absent) {
      local int own[2];
      size_t i = get_local_id(0);
      a[i] = c + i, b[i] = v.z + i, own[i] = pair.tag + pair.value + i;
      barrier(CLK_LOCAL_MEM_FENCE);
      vstore4((int4)(a[1 - i], b[1 - i], own[1 - i], absent == 0), i, out);
    })");
  const std::span<int> out = shared(8);
  const short vector[4] = {1, 2, 30};
  const struct {
    char tag;
    double value;
  } pair{5, 500};
  setArguments(kernel, char{10}, out.data(), vector);
  setArgument(kernel, 3, 2 * sizeof(int), nullptr);
  setArgument(kernel, 4, sizeof pair, &pair);
  setArgument(kernel, 5, 2 * sizeof(int), nullptr);
  setArgument(kernel, 6, sizeof(void *), nullptr);
  run(kernel, 1, 2);
  EXPECT_EQ(valuesOf(out), (std::vector{11, 31, 506, 1, 10, 30, 505, 1}));
}

TEST_F(Kernels, RefuseWrongArguments) {
  ze_kernel_handle_t kernel = kernelOf("kernel void k(int n, local int *scratch) { scratch[n] = 1; }");
  const ze_group_count_t one{1, 1, 1};
  const long value = 0;
  EXPECT_EQ(zeKernelSetArgumentValue(kernel, 2, 4, &value), ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
  EXPECT_EQ(zeKernelSetArgumentValue(kernel, 0, 8, &value), ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
  setArguments(kernel, 0);
  EXPECT_EQ(zeCommandListAppendLaunchKernel(now, kernel, &one, nullptr, 0, nullptr), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(lastFailure(), "kernel 'k': argument 1 has not been set");
  setArgument(kernel, 1, SIZE_MAX, nullptr);
  EXPECT_EQ(zeCommandListAppendLaunchKernel(now, kernel, &one, nullptr, 0, nullptr),
            ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  setArgument(kernel, 1, 4, nullptr);
  run(kernel);
}

TEST_F(Kernels, GroupSizesAreSuggestedAndChecked) {
  ze_kernel_handle_t free = kernelOf("kernel void k() {}");
  uint32_t x = 0, y = 0, z = 0;
  EXPECT_ZE(zeKernelSuggestGroupSize(free, 1000, 77, 3, &x, &y, &z));
  EXPECT_EQ(1000 % x + 77 % y + 3 % z, 0U);
  EXPECT_ZE(zeKernelSetGroupSize(free, x, y, z));
  EXPECT_EQ(zeKernelSuggestGroupSize(free, 8, 0, 1, &x, &y, &z), ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION);
  EXPECT_EQ(zeKernelSetGroupSize(free, 0, 1, 1), ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
  EXPECT_EQ(zeKernelSetGroupSize(free, 1024, 1024, 1), ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);

  ze_kernel_handle_t fixed = kernelOf("kernel __attribute__((reqd_work_group_size(4, 2, 1))) void k(int n) {}");
  ze_kernel_properties_t properties{};
  EXPECT_ZE(zeKernelGetProperties(fixed, &properties));
  EXPECT_EQ(properties.requiredGroupSizeY, 2U);
  EXPECT_EQ(properties.numKernelArgs, 1U);
  EXPECT_ZE(zeKernelSuggestGroupSize(fixed, 64, 64, 1, &x, &y, &z));
  EXPECT_EQ((std::vector{x, y, z}), (std::vector{4U, 2U, 1U}));
  EXPECT_EQ(zeKernelSetGroupSize(fixed, 2, 4, 1), ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
}

TEST_F(Kernels, LaunchWithAnOffsetWithNoGroupsAndIndirectly) {
  ze_kernel_handle_t kernel = kernelOf("kernel void k(global int *out) { out[get_global_id(0)] += 1; }");
  const std::span<int> out = shared(6);
  setArguments(kernel, out.data());
  run(kernel, 0);
  EXPECT_ZE(zeKernelSetGlobalOffsetExp(kernel, 2, 0, 0));
  run(kernel, 3);

  ze_event_handle_t gate = event(), done = event();
  const auto count = shared<ze_group_count_t>(1);
  EXPECT_ZE(zeCommandListAppendLaunchKernelIndirect(immediateList(), kernel, count.data(), done, 1, &gate));
  count[0] = {2, 1, 1};
  EXPECT_ZE(zeEventHostSignal(gate));
  EXPECT_ZE(zeEventHostSynchronize(done, Forever));
  EXPECT_EQ(valuesOf(out), (std::vector{0, 0, 2, 2, 1, 0}));
}

TEST_F(Kernels, ANativeBinaryCarriesKernelsThatWereNotCompiled) {
  ze_module_handle_t module = moduleOf(compile(TwoKernels));
  kernelOf(module);
  const std::string partial = nativeBinaryOf(module);
  const Build loaded = load(partial);
  ASSERT_EQ(loaded.result, ZE_RESULT_SUCCESS) << loaded.log;
  EXPECT_EQ(resultOf(kernelOf(loaded.module)), 1);
  EXPECT_EQ(nativeBinaryOf(loaded.module), partial);
  EXPECT_EQ(resultOf(kernelOf(loaded.module, "other")), 2);
  EXPECT_GT(nativeBinaryOf(loaded.module).size(), partial.size());
}

TEST_F(Kernels, ADamagedNativeBinaryIsRefused) {
  const std::string binary = nativeBinaryOf(moduleOf(compile(TwoKernels)));
  for (size_t i = 1; i < binary.size(); i += 1 + i / 32) {
    std::string damaged = binary;
    damaged[i] ^= 0x10;
    EXPECT_EQ(load(damaged).result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY) << i;
    EXPECT_EQ(load(binary.substr(0, i)).result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY) << i;
  }
  std::string newer = binary;
  newer[8] = 2;
  EXPECT_EQ(load(newer).log, "the native binary is from a newer driver");
}

TEST_F(Kernels, OfflineBinariesRunOnlyOnTheirOwnTarget) {
  const Words spirv = compile(TwoKernels);
  const Build forCpu = load(compileOffline(KrnDriverCpuBinary, spirv));
  const Build forGpu = load(compileOffline(KrnDriverPtxBinary, spirv));
  EXPECT_EQ(resultOf(kernelOf((isGpu ? forGpu : forCpu).module, "other")), 2);
  EXPECT_EQ((isGpu ? forCpu : forGpu).result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
  EXPECT_NE(compileOffline(KrnDriverPtx, spirv).find(".entry"), std::string::npos);
  EXPECT_NE(compileOffline(KrnDriverCpuAssembly, spirv).find("ret"), std::string::npos);
  EXPECT_NE(compileOffline(KrnDriverPtx, Words(9), 1).find("not SPIR-V"), std::string::npos);
}

TEST_F(Kernels, ThreadsCompileOneModuleAndLaunch) {
  constexpr int Threads = 16;
  ze_module_handle_t module = moduleOf(compile(TwoKernels));
  const std::span<int> out = shared(Threads);
  std::vector<std::jthread> threads(Threads);
  for (int i = 0; i < Threads; ++i)
    threads[i] = std::jthread([&, i, list = immediateList(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS)] {
      const ze_kernel_desc_t description{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, i % 2 ? "other" : "k"};
      const ze_group_count_t one{1, 1, 1};
      ze_kernel_handle_t kernel = nullptr;
      EXPECT_ZE(zeKernelCreate(module, &description, &kernel));
      setArguments(kernel, &out[i]);
      EXPECT_ZE(zeCommandListAppendLaunchKernel(list, kernel, &one, nullptr, 0, nullptr));
      EXPECT_ZE(zeKernelDestroy(kernel));
    });
  threads.clear();
  for (int i = 0; i < Threads; ++i)
    EXPECT_EQ(out[i], 1 + i % 2);
}

} // namespace
