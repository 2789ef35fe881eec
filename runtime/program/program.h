// What stands behind a Program, and how to make one from any mix of IR, SPIR-V and native code.
#pragma once

#include "compiler/timings.h"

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
  std::unique_ptr<compiler::Timings> timings = std::make_unique<compiler::Timings>();
};

/// Parts with nothing but the options in them. Throws CompileError for a bad flag.
ProgramParts partsFor(const CompileOptions &options);
Program makeProgram(ProgramParts parts);

/// Throws CompileError.
void throwIfErrors(const Diagnostics &diagnostics);

class ProgramState {
public:
  explicit ProgramState(ProgramParts parts);
  ~ProgramState();

  /// Finalises `module`, which is made from this program's IR, and emits it.
  Words emit(ir::Module &module, unsigned minorVersion) const;

  ProgramParts parts;
  std::vector<std::unique_ptr<KernelState>> kernels;
};

} // namespace krn::runtime
