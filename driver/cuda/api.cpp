// Loads NVIDIA's driver, and turns its statuses into Level Zero's.
#include "driver/cuda/api.h"

#include "driver/backend.h"
#include "support/build_id.h"
#include "support/fork.h"

#include <dlfcn.h>

#include <filesystem>
#include <string>

namespace krn::driver::cuda {
namespace {

constexpr const char *LibraryName = "libcuda.so.1";

Api calls;
uint32_t startingProcess = 0; ///< Its forkCount.

[[noreturn]] void refuse(const std::string &reason) { throw Error(ZE_RESULT_ERROR_UNINITIALIZED, reason); }

/// Never closed: it starts threads of its own.
void *openLibrary() { return dlopen(LibraryName, RTLD_NOW | RTLD_LOCAL); }

template <typename Signature>
void resolve(void *library, Call<Signature> &call) {
  call.unchecked = reinterpret_cast<decltype(call.unchecked)>(dlsym(library, call.symbol));
  if (!call.unchecked)
    refuse(std::string("its driver is too old: ") + LibraryName + " lacks " + call.symbol);
}

bool load() {
  void *library = openLibrary();
  if (!library)
    refuse(std::string("its driver is not installed (") + dlerror() + ")");
#define KRN_RESOLVE(name, ...) resolve(library, calls.name);
  KRN_CUDA_CALLS(KRN_RESOLVE)
#undef KRN_RESOLVE
  calls.init(0);
  startingProcess = forkCount();
  return true;
}

ze_result_t resultOf(Status status) {
  switch (status) {
  case Status::InvalidValue: return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  case Status::OutOfMemory: return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  case Status::InvalidImage:
  case Status::NoBinaryForGpu:
  case Status::NotFound: return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
  case Status::InvalidPtx: return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  case Status::LaunchOutOfResources: return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  case Status::NotSupported: return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  // A kernel faulted. CUDA answers every later call of the process in the same way.
  case Status::IllegalAddress:
  case Status::LaunchTimeout:
  case Status::Assert:
  case Status::HardwareStackError:
  case Status::IllegalInstruction:
  case Status::MisalignedAddress:
  case Status::InvalidAddressSpace:
  case Status::InvalidPc:
  case Status::LaunchFailed: return ZE_RESULT_ERROR_DEVICE_LOST;
  default: return ZE_RESULT_ERROR_UNKNOWN;
  }
}

} // namespace

void start() { [[maybe_unused]] static const bool isLoaded = load(); }

const Api &api() { return calls; }

bool isInherited() { return startingProcess != forkCount(); }

void requireOwnProcess() {
  if (isInherited())
    throw Error(ZE_RESULT_ERROR_DEVICE_LOST,
                "an NVIDIA GPU cannot be used after fork(), since the parent process has started CUDA: use the CPU, or "
                "start the child with exec or spawn");
}

void check(Status status, const char *symbol, const char *detail) {
  if (status == Status::Success)
    return;
  const char *name = nullptr, *meaning = nullptr;
  api().errorName.unchecked(status, &name);
  api().errorString.unchecked(status, &meaning);
  std::string message = std::string(symbol) + ": ";
  message += name && meaning ? std::string(meaning) + " (" + name + ")" : "error " + std::to_string(int(status));
  if (*detail)
    message += std::string("\n") + detail;
  throw Error(resultOf(status), message);
}

} // namespace krn::driver::cuda

std::string krn::driver::cudaDriverVersion() {
  void *library = cuda::openLibrary();
  auto *getVersion =
      reinterpret_cast<cuda::Status (*)(int *)>(library ? dlsym(library, "cuDriverGetVersion") : nullptr);
  int version = 0;
  Dl_info file{};
  if (!getVersion || getVersion(&version) != cuda::Status::Success ||
      !dladdr(reinterpret_cast<void *>(getVersion), &file))
    return {};
  // That number is the same for many releases. The file is named after one, as libcuda.so.580.65.06 is, except on WSL.
  std::error_code ignored;
  return std::to_string(version) + " " + std::filesystem::canonical(file.dli_fname, ignored).filename().string() + " " +
         libraryBuildId("libcuda.so");
}
