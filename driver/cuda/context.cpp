// Starts a GPU's context.
#include "driver/cuda/context.h"

namespace krn::driver::cuda {

ContextHandle Context::handle() {
  requireOwnProcess();
  std::lock_guard lock(starting_);
  if (!handle_)
    api().retainPrimaryContext(&handle_, device_);
  return handle_;
}

} // namespace krn::driver::cuda
