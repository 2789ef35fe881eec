// One GPU's CUDA context, and the ownership of what is made in it.
#pragma once

#include "driver/cuda/api.h"

#include <memory>
#include <mutex>
#include <type_traits>

namespace krn::driver::cuda {

/// The device's primary context, which we share with any CUDA code in the host, so addresses are valid in both. It
/// takes long to start: that waits for the first use, and it then lasts as long as the process.
class Context {
public:
  explicit Context(int device) : device_(device) {}
  ContextHandle handle();

private:
  int device_;
  std::mutex starting_;
  ContextHandle handle_ = nullptr;
};

/// Makes a context current for a scope, and then gives the thread back the one that it had.
class Current {
public:
  explicit Current(ContextHandle context) {
    requireOwnProcess();
    api().pushContext(context);
  }
  Current(const Current &) = delete;
  Current &operator=(const Current &) = delete;
  ~Current() {
    ContextHandle popped = nullptr;
    api().popContext.unchecked(&popped);
  }
};

/// Failures are ignored: after a fault, in a child of fork(), or once the process is exiting, CUDA has already let go
/// of everything.
template <typename Handle>
struct Release {
  ContextHandle context = nullptr;
  Status (*destroy)(Handle) = nullptr;

  void operator()(Handle handle) const {
    if (isInherited() || api().pushContext.unchecked(context) != Status::Success)
      return;
    destroy(handle);
    ContextHandle popped = nullptr;
    api().popContext.unchecked(&popped);
  }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Handle>>;

/// Calls `create(&handle, arguments...)` in `context`, and arranges for `destroy(handle)`.
template <typename Handle, typename Create, typename... Arguments>
Owned<Handle> make(ContextHandle context, const Create &create, const Call<void(Handle)> &destroy,
                   Arguments... arguments) {
  Current current(context);
  Handle handle = nullptr;
  create(&handle, arguments...);
  return Owned<Handle>(handle, {context, destroy.unchecked});
}

} // namespace krn::driver::cuda
