// Loads NVIDIA's driver, and turns its statuses into Level Zero's.
#include "driver/cuda/api.h"

#include "driver/error.h"

#include <dlfcn.h>

#include <optional>
#include <string>

namespace krn::driver::cuda {
namespace {

template <typename Signature>
bool resolve(void *library, Call<Signature> &call) {
  call.unchecked = reinterpret_cast<decltype(call.unchecked)>(dlsym(library, call.symbol));
  return call.unchecked != nullptr;
}

std::optional<Api> load() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL); // Never closed: it starts threads of its own.
  if (!library)
    return std::nullopt;
  Api calls;
  bool complete = true;
#define KRN_RESOLVE(name, ...) complete &= resolve(library, calls.name);
  KRN_CUDA_CALLS(KRN_RESOLVE)
#undef KRN_RESOLVE
  if (!complete || calls.init.unchecked(0) != Status::Success)
    return std::nullopt;
  return calls;
}

const std::optional<Api> &loaded() {
  static const std::optional<Api> calls = load();
  return calls;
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

bool isAvailable() { return loaded().has_value(); }

const Api &api() { return *loaded(); }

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
