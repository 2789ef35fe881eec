// What stands behind a Program, and how to make one from any mix of IR, SPIR-V and native code.
#pragma once

#include "compiler/timings.h"
#include "runtime/device/ze_call.h"

#include <krn/program.h>

namespace krn::runtime {

/// What zeModuleCreate takes as ZE_MODULE_FORMAT_NATIVE, for the whole program.
struct NativeBinary {
  uint32_t vendorId = 0; ///< Only this vendor's devices are offered it; 0 for all. One that refuses it gets the next.
  std::string bytes;
};

/// There must be IR or SPIR-V, which say what the kernels are. Only IR can be specialised. A launch that is not
/// specialised uses native code if the device takes some, else the IR, else the SPIR-V.
struct ProgramParts {
  std::unique_ptr<ir::Module> ir; ///< Linked and optimised with `options`, but not finalised.
  Words spirv;                    ///< Valid.
  std::vector<NativeBinary> natives;
  compiler::Options options;
  Specialise specialise = Specialise::Auto; ///< Never Default: `partsFor` settles that.
  std::string warnings;
  std::vector<std::string_view> missingExtensions; ///< Those of the device that it was compiled for.
  /// Compiles the same source for another device. Empty if the program did not come from source.
  std::function<Program(const Device &)> recompile;
  std::unique_ptr<compiler::Timings> timings = std::make_unique<compiler::Timings>();
};

/// Parts with nothing but the options in them. Throws CompileError for a bad flag.
ProgramParts partsFor(const CompileOptions &options);
inline CompileOptions withDevice(CompileOptions options, std::optional<Device> device) {
  options.device = std::move(device);
  return options;
}
Program makeProgram(ProgramParts parts);
/// Validates it. Throws CompileError.
Program loadSpirv(llvm::StringRef bytes, llvm::StringRef name);

/// Throws CompileError.
void throwIfErrors(const Diagnostics &diagnostics);

bool hasGlobalVariables(const ir::Module &module);

class ProgramState {
public:
  explicit ProgramState(ProgramParts parts);
  ~ProgramState();

  /// Finalises `module`, which is made from this program's IR, and emits it.
  Words emit(ir::Module &module, const compiler::Options &options) const;
  /// The same source compiled for a device that it was not compiled for, or null if there is none. Throws CompileError.
  std::shared_ptr<ProgramState> recompiledFor(const Device &device) const;

  /// The one module that holds the program's variables on a device. Calls `make` the first time for each device.
  SharedModule moduleWithVariables(const std::shared_ptr<DeviceState> &device,
                                   llvm::function_ref<SharedModule()> make) const;

  ProgramParts parts;
  bool hasVariables = false; ///< In global memory, where they keep their values from one launch to the next.
  std::vector<std::unique_ptr<KernelState>> kernels;

private:
  struct Recompilation {
    std::once_flag isDone;
    std::shared_ptr<ProgramState> program;
    std::exception_ptr failure;
  };
  mutable ForkSafeMutex modulesMutex_;
  mutable std::vector<std::pair<std::shared_ptr<DeviceState>, SharedModule>> modules_;
  mutable ForkSafeMutex mutex_;
  mutable std::map<std::vector<std::string_view>, Recompilation> recompilations_; // by missing extensions
};

} // namespace krn::runtime
