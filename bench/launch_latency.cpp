// Times an empty kernel from launch to completion: on krn, on the OpenCL implementation that OCL_ICD_VENDORS names, or
// through the CUDA driver API. The peers are loaded at run time, so building needs neither.
#include "timing.h"

#include <krn/krn.h>

#include <dlfcn.h>

#include <cstdio>
#include <stdexcept>

namespace {

constexpr size_t Launches = 20000;
constexpr const char *Source = "kernel void empty() {}";

class Library {
public:
  explicit Library(const char *name) : handle_(dlopen(name, RTLD_NOW)) {
    if (!handle_)
      throw std::runtime_error(dlerror());
  }

  /// The function, as a callable that takes whatever it is given.
  template <typename Result = int>
  auto find(const char *name) const {
    void *address = dlsym(handle_, name);
    if (!address)
      throw std::runtime_error(dlerror());
    return
        [=](auto... arguments) { return reinterpret_cast<Result (*)(decltype(arguments)...)>(address)(arguments...); };
  }

private:
  void *handle_;
};

void check(int status) {
  if (status != 0)
    throw std::runtime_error("the peer answered " + std::to_string(status));
}

double timeKrn(const char *device) {
  krn::Queue queue(krn::Device::find(device));
  krn::Kernel kernel = queue.compile(Source).kernel("empty");
  return medianMicroseconds(Launches, [&] { queue.launch(kernel, {1}).wait(); });
}

double timeOpenCl() {
  Library cl("libOpenCL.so.1");
  constexpr uint64_t DefaultDevice = 1;
  void *platform = nullptr, *device = nullptr;
  check(cl.find("clGetPlatformIDs")(1, &platform, nullptr));
  check(cl.find("clGetDeviceIDs")(platform, DefaultDevice, 1, &device, nullptr));
  void *context = cl.find<void *>("clCreateContext")(nullptr, 1, &device, nullptr, nullptr, nullptr);
  void *queue = cl.find<void *>("clCreateCommandQueue")(context, device, uint64_t(0), nullptr);
  void *program = cl.find<void *>("clCreateProgramWithSource")(context, 1, &Source, nullptr, nullptr);
  check(cl.find("clBuildProgram")(program, 1, &device, "", nullptr, nullptr));
  void *kernel = cl.find<void *>("clCreateKernel")(program, "empty", nullptr);
  auto launch = cl.find("clEnqueueNDRangeKernel"), finish = cl.find("clFinish");
  return medianMicroseconds(Launches, [&] {
    size_t size = 1;
    check(launch(queue, kernel, 1, nullptr, &size, nullptr, 0, nullptr, nullptr));
    check(finish(queue));
  });
}

double timeCuda() {
  Library cuda("libcuda.so.1");
  constexpr const char *Ptx = ".version 7.1\n.target sm_70\n.address_size 64\n.visible .entry empty() { ret; }";
  constexpr unsigned NonBlocking = 1;
  void *context = nullptr, *module = nullptr, *kernel = nullptr, *stream = nullptr;
  check(cuda.find("cuInit")(0));
  check(cuda.find("cuDevicePrimaryCtxRetain")(&context, 0));
  check(cuda.find("cuCtxSetCurrent")(context));
  check(cuda.find("cuModuleLoadData")(&module, Ptx));
  check(cuda.find("cuModuleGetFunction")(&kernel, module, "empty"));
  check(cuda.find("cuStreamCreate")(&stream, NonBlocking));
  auto launch = cuda.find("cuLaunchKernel"), finish = cuda.find("cuStreamSynchronize");
  return medianMicroseconds(Launches, [&] {
    check(launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
    check(finish(stream));
  });
}

} // namespace

int main(int argc, char **argv) try {
  if (argc != 2)
    throw std::runtime_error("usage: launch_latency cpu|gpu|opencl|cuda");
  std::string_view runner = argv[1];
  std::printf("%.2f us\n", runner == "opencl" ? timeOpenCl() : runner == "cuda" ? timeCuda() : timeKrn(argv[1]));
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
