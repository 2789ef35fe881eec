// Where our Level Zero driver is, and its one function that is not Level Zero's.
#pragma once

#include <cstddef>
#include <string>

namespace krn {

inline constexpr const char *OwnDriver = "libze_krn.so";

/// Where libze_krn.so is, or should be: beside the library, or in the tool's ../lib.
std::string ownDriverPath();

} // namespace krn

extern "C" {

enum KrnDriverOutput : int {
  KrnDriverCpuAssembly = 0, ///< Text, for the host's CPU.
  KrnDriverPtx = 1,         ///< Text.
  KrnDriverCpuBinary = 2,   ///< For ZE_MODULE_FORMAT_NATIVE, on CPUs like the host's.
  KrnDriverPtxBinary = 3,   ///< For ZE_MODULE_FORMAT_NATIVE, on any NVIDIA GPU.
};

/// Compiles every kernel of a SPIR-V module, with no device, and calls `receive` once: with the output if it returns 0,
/// and otherwise with the reason. Find it with dlsym.
int krnDriverCompile(KrnDriverOutput output, const void *spirv, size_t spirvBytes,
                     void (*receive)(void *user, const char *data, size_t bytes), void *user);
}
