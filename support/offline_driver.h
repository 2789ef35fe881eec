// The one function of libze_krn.so that is not Level Zero's: compiling for its devices without using one.
#pragma once

#include <cstddef>

extern "C" {

enum KrnDriverOutput : int {
  KrnDriverCpuAssembly = 0, ///< Text, for the host's CPU.
  KrnDriverPtx = 1,         ///< Text.
  KrnDriverCpuBinary = 2,   ///< For ZE_MODULE_FORMAT_NATIVE, on CPUs like the host's.
  KrnDriverPtxBinary = 3,   ///< For ZE_MODULE_FORMAT_NATIVE, on any NVIDIA GPU.
};

/// Compiles every kernel of a SPIR-V module and calls `receive` once: with the output if it returns 0, and otherwise
/// with the reason. Find it with dlsym.
int krnDriverCompile(KrnDriverOutput output, const void *spirv, size_t spirvBytes,
                     void (*receive)(void *user, const char *data, size_t bytes), void *user);
}
