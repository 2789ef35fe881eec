// A kernel that is ready to run on the CPU.
#pragma once

#include "driver/backend.h"
#include "driver/cpu/run/loaded_code.h"
#include "driver/cpu/run/thread_pool.h"

namespace krn::driver::cpu {

inline constexpr uint32_t MaxGroupItems = 4096;

class Kernel final : public NativeKernel {
public:
  Kernel(const KernelInfo &info, const std::string &code, const DeviceInfo &device);

  Size3 suggestGroupSize(Size3 globalSize) const override;
  uint32_t maxGroupItems() const override { return MaxGroupItems; }
  uint32_t subGroupSize() const override { return code_.layout().width; }
  uint64_t privateBytes() const override { return code_.layout().contextBytes / code_.layout().width; }
  std::string report() const override { return code_.report(); }

  /// Returns when the launch is over. `scratch` grows to hold every thread's local and private memory.
  void run(const LaunchRequest &launch, ThreadPool &pool, Pages &scratch) const;

private:
  bool shouldTurn(const LaunchRequest &launch) const;
  void checkIdRange(const LaunchRequest &launch) const;
  bool outgrowsCaches(const LaunchRequest &launch) const;

  LoadedCode code_;
  std::unique_ptr<Kernel> turned_; ///< With dimension 1 in the lanes, if that is faster.
  std::optional<Size3> requiredGroupSize_;
  bool usesPrintf_;
  uint64_t printfBytes_;
  unsigned threads_;
  uint64_t cacheBytes_; ///< 0 if unknown.
};

} // namespace krn::driver::cpu
