// krnDriverCompile.
#include "support/own_driver.h"

#include "driver/api/module.h"
#include "support/exit.h"

namespace krn::driver::api {
namespace {

std::string assemblyOf(const Program &program, std::string (*assemble)(const Program &, const KernelInfo &)) {
  std::string text;
  for (const KernelInfo &kernel : program.kernels())
    text += assemble(program, kernel);
  return text;
}

template <typename Compile>
std::string binaryOf(const Program &program, std::string_view target, Compile compile) {
  NativeBinary binary = describe(program, target);
  for (NativeBinary::Kernel &kernel : *binary.kernels)
    kernel.code = compile(program, kernel.info);
  return binary.encode();
}

std::string compile(KrnDriverOutput output, const Program &program) {
  switch (output) {
  case KrnDriverCpuAssembly: return assemblyOf(program, cpuAssembly);
  case KrnDriverPtx: return assemblyOf(program, cudaAssembly);
  case KrnDriverPtxBinary: return binaryOf(program, PtxTarget, cudaAssembly);
  case KrnDriverCpuBinary:
    const std::unique_ptr<Device> cpu = createCpuDevice();
    return binaryOf(program, cpu->info().target, [&](auto &...arguments) { return cpu->compile(arguments...); });
  }
  throw std::invalid_argument("this driver does not have that kind of output");
}

} // namespace
} // namespace krn::driver::api

ZE_DLLEXPORT int krnDriverCompile(KrnDriverOutput output, const void *spirv, size_t spirvBytes,
                                  void (*receive)(void *user, const char *data, size_t bytes), void *user) {
  using namespace krn::driver;
  std::string result;
  int status = 0;
  krn::watchForks();
  try {
    const krn::Compiling compiling;
    result = api::compile(output, Program({static_cast<const std::byte *>(spirv), spirvBytes}));
  } catch (const std::exception &error) {
    result = error.what();
    status = 1;
  }
  receive(user, result.data(), result.size());
  return status;
}
