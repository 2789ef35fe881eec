// Starts a GPU's context.
#include "driver/cuda/context.h"

#include "driver/cuda/assembler.h"

namespace krn::driver::cuda {

ContextHandle Context::handle() {
  requireOwnProcess();
  std::lock_guard lock(starting_);
  if (!handle_) {
    api().retainPrimaryContext(&handle_, device_);
    preloadAssembler(handle_);
  }
  return handle_;
}

} // namespace krn::driver::cuda
