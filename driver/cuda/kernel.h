// A kernel's machine code as a function that the GPU can launch.
#pragma once

#include "driver/backend.h"
#include "driver/cuda/context.h"
#include "driver/cuda/group_size.h"

namespace krn::driver::cuda {

class Kernel final : public NativeKernel {
public:
  Kernel(ContextHandle context, const DeviceInfo &device, const KernelInfo &info, const std::string &cubin);

  Size3 suggestGroupSize(Size3 globalSize) const override;
  uint32_t maxGroupItems() const override { return maxGroupItems_; }
  uint32_t subGroupSize() const override;
  uint64_t privateBytes() const override { return privateBytes_; }

  bool usesPrintf() const { return info_.usesPrintf; }
  /// The kernel's context must be current.
  void enqueue(StreamHandle stream, const LaunchRequest &launch, void *printfBuffer) const;

private:
  uint32_t attribute(FunctionAttribute which) const;

  KernelInfo info_;
  Owned<ModuleHandle> module_;
  FunctionHandle function_ = nullptr;
  uint32_t maxGroupItems_ = 0;
  uint64_t privateBytes_ = 0, maxDynamicBytes_ = 0;
  Occupancy occupancy_;
};

} // namespace krn::driver::cuda
