// What stands behind a Kernel: its signature, what its IR says about it, and its native code on each device.
#pragma once

#include "passes/launch/specialise.h"
#include "runtime/program/program.h"
#include "runtime/program/signature.h"
#include "support/fork.h"

namespace krn::runtime {

/// A kernel's native code for one device. launch/ makes it and uses it.
class DeviceCode {
public:
  explicit DeviceCode(std::shared_ptr<DeviceState> device) : device(std::move(device)) {}
  virtual ~DeviceCode() = default;
  virtual std::string explain() = 0;

  const std::shared_ptr<DeviceState> device;
};

class KernelState {
public:
  KernelState(const ProgramState &program, const ir::Function &function);
  KernelState(const ProgramState &program, const codegen::KernelDescription &description);
  ~KernelState();

  /// Without IR, it assumes the worst.
  const passes::KernelSummary &summary();
  /// Whether it may use the program's variables, and so has to run from the one module that holds them.
  bool usesVariables() const;
  /// Whether the kernel may change what this pointer points to.
  bool mayWrite(size_t parameter);
  /// The kernel that runs each part of a launch with non-uniform groups (passes/launch/uneven_groups.h).
  std::shared_ptr<KernelState> forParts();
  /// Calls `make` the first time for each device.
  DeviceCode &on(const std::shared_ptr<DeviceState> &device, llvm::function_ref<std::unique_ptr<DeviceCode>()> make);
  /// Also of the same kernel as it was compiled again for other devices.
  std::string explain();

  const ProgramState &program;
  const ir::Function *const function; ///< Null in a program without IR.
  const KernelInfo info;

private:
  friend std::shared_ptr<KernelState> kernelFor(const std::shared_ptr<KernelState> &,
                                                const std::shared_ptr<DeviceState> &);

  std::once_flag hasSummary_;
  passes::KernelSummary summary_;
  ForkSafeMutex mutex_;
  std::vector<std::unique_ptr<DeviceCode>> codes_;
  std::shared_ptr<KernelState> forParts_;
  std::vector<KernelState *> recompiled_; // The program keeps them alive.
};

/// The kernel as this device runs it: macros such as cl_khr_fp64, and the type of `0.5`, follow the device.
std::shared_ptr<KernelState> kernelFor(const std::shared_ptr<KernelState> &kernel,
                                       const std::shared_ptr<DeviceState> &device);

} // namespace krn::runtime
