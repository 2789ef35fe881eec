// Calling Level Zero: failures become exceptions, and handles have owners.
#pragma once

#include "support/exit.h"

#include <krn/error.h>

#include <level_zero/loader/ze_loader.h>
#include <level_zero/ze_api.h>

#include <memory>

/// Calls `function`, and gives its result.
#define KRN_ZE_RESULT(function, ...)                                                                                   \
  (::krn::CallingLoader().isPossible() ? function(__VA_ARGS__) : ZE_RESULT_ERROR_UNINITIALIZED)
/// Calls `function`, and throws a DriverError that names it unless it succeeds.
#define KRN_ZE(function, ...) ::krn::runtime::check(#function, KRN_ZE_RESULT(function, __VA_ARGS__))

namespace krn::runtime {

inline void check(const char *call, ze_result_t result) {
  if (result != ZE_RESULT_SUCCESS) [[unlikely]]
    throw DriverError(call, result);
}

/// The driver's own handle, which the loader wraps when there are several drivers.
inline void *driverHandle(zel_handle_type_t type, void *handle) {
  void *unwrapped = nullptr;
  KRN_ZE(zelLoaderTranslateHandle, type, handle, &unwrapped);
  return unwrapped;
}

/// A handle from before a fork() is abandoned: the object may be in use by a thread that the child does not have, or
/// belong to the parent's GPU. fork() waits for creation and destruction, for which the loader takes a lock.
template <auto Destroy>
struct Destroyer {
  uint32_t forks = forkCount();

  void operator()(auto *handle) const {
    if (forks == forkCount())
      DelayFork(), KRN_ZE_RESULT(Destroy, handle);
  }
};

template <typename Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using OwnedList = Owned<ze_command_list_handle_t, zeCommandListDestroy>;
using OwnedModule = Owned<ze_module_handle_t, zeModuleDestroy>;
using SharedModule = std::shared_ptr<OwnedModule::element_type>;

/// Stands for the `Handle *` through which a create call answers, and gives the answer to `owner`.
template <typename Owner>
class Into {
public:
  explicit Into(Owner &owner) : owner_(owner) {}
  Into(const Into &) = delete;
  ~Into() { owner_ = Owner(handle_); }
  operator typename Owner::pointer *() { return &handle_; }

private:
  DelayFork delayFork_;
  Owner &owner_;
  typename Owner::pointer handle_ = nullptr;
};

} // namespace krn::runtime
