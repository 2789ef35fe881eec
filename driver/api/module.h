// A module, which compiles each kernel when it is first asked for.
#pragma once

#include "driver/api/driver.h"
#include "driver/api/native_binary.h"
#include "driver/spirv/program.h"

namespace krn::driver::api {

/// Shared by kernel objects and commands, which may outlive their module.
struct LoadedKernel {
  KernelInfo info;
  std::unique_ptr<NativeKernel> native;
  std::shared_ptr<void> variables; ///< Null unless it uses them.
};

class Module : public Handled<Module, ze_module_handle_t> {
public:
  Module(DeviceObject &device, std::unique_ptr<const Program> program);
  Module(DeviceObject &device, NativeBinary binary);

  DeviceObject &device() const { return device_; }
  size_t kernelCount() const { return slots_.size(); }
  const std::string &kernelName(size_t index) const { return (*binary_.kernels)[index].info.name; }
  const std::string &spirv() const { return binary_.spirv; }

  /// Before any kernel is loaded.
  void takeHints(std::span<const std::string> buildFlags);
  std::shared_ptr<const LoadedKernel> load(std::string_view name);
  /// The device's memory that holds an exported variable.
  std::span<std::byte> variable(const std::string &name);

  /// The native binary holds the code of the kernels that have been created, or of all if none has. Programs ask for
  /// its size and then for its bytes, so it grows only when its size is asked for.
  size_t nativeBinarySize();
  std::string nativeBinary();

private:
  /// Its mutex also guards the code in `binary_`. Different kernels compile side by side.
  struct Slot {
    ForkSafeMutex mutex;
    std::shared_ptr<const LoadedKernel> loaded;
  };

  const Program &program();
  std::shared_ptr<void> variables();
  const NativeBinary::Kernel &compiled(size_t index);
  NativeBinary snapshot();
  std::string encode();

  DeviceObject &device_;
  NativeBinary binary_;
  std::vector<Slot> slots_;
  ForkSafeMutex programMutex_, variablesMutex_, encodingMutex_;
  std::unique_ptr<const Program> program_; ///< Null while a native binary has all that was asked for.
  std::shared_ptr<void> variables_;
  std::string encoding_;
};

/// Refuses a kernel whose local variables, with what its arguments ask for, do not fit.
void requireLocalMemory(const DeviceObject &device, const KernelInfo &kernel, uint64_t argumentBytes);

/// A binary of the program's kernels with no code yet.
NativeBinary describe(const Program &program, std::string_view target);

} // namespace krn::driver::api
