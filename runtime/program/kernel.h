// What stands behind a Kernel: its signature, what its IR says about it, and its native code on each device.
#pragma once

#include "passes/launch/specialise.h"
#include "runtime/program.h"
#include "runtime/signature.h"

namespace krn::runtime {

class Dispatcher;

class KernelState {
public:
  KernelState(const ProgramState &program, const ir::Function &function);
  KernelState(const ProgramState &program, const codegen::KernelDescription &description);
  ~KernelState();

  /// Without IR, it assumes the worst.
  const passes::KernelSummary &summary();
  /// Whether the kernel may change what this pointer points to.
  bool mayWrite(size_t parameter);
  Dispatcher &on(const std::shared_ptr<DeviceState> &device);
  std::string explain();

  const ProgramState &program;
  const ir::Function *const function; ///< Null in a program without IR.
  const KernelInfo info;

private:
  std::once_flag hasSummary_;
  passes::KernelSummary summary_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Dispatcher>> dispatchers_;
};

} // namespace krn::runtime
