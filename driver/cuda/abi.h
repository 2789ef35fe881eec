// What the PTX of a kernel and the code that launches it agree on. All of it follows from the KernelInfo, so native
// code needs no description of its own.
#pragma once

#include "driver/kernel_info.h"

#include <algorithm>
#include <cctype>

namespace krn::driver::cuda {

inline constexpr uint32_t WarpSize = 32;

/// A sub-group is a warp, or an aligned part of one.
inline uint32_t subGroupSizeOf(const KernelInfo &kernel) {
  return std::ranges::count(SubGroupSizes, kernel.requiredSubGroupSize) ? kernel.requiredSubGroupSize : WarpSize;
}

/// The entry's last parameter, after the kernel's own. CUDA has no global offset, and allows only 65,535 groups in y
/// and z, so a larger launch runs in parts.
struct LaunchState {
  void *printfBuffer, *variables;
  uint32_t globalOffset[3];
  uint32_t firstGroup[2]; ///< Of this part, in y and z.
  uint32_t groupCount[3]; ///< Of the whole launch.
};

/// PTX 7.1 gives an entry 4,096 bytes of parameters, which the LaunchState shares with the kernel's own.
inline constexpr uint32_t MaxKernelArgumentBytes = 4096 - sizeof(LaunchState);

/// The kernel's name as a PTX identifier.
inline std::string entryName(const KernelInfo &kernel) {
  std::string name = kernel.name;
  auto isIllegal = [](unsigned char c) { return c > 127 || (!std::isalnum(c) && c != '_'); };
  std::replace_if(name.begin(), name.end(), isIllegal, '$');
  bool isReserved = name == "WARP_SZ" || name == "function_name" || name == "inlined_at";
  bool isIdentifier = std::isalpha(name[0]) || (name.size() > 1 && !std::isdigit(name[0]));
  return isIdentifier && !isReserved ? name : "kernel$" + name;
}

/// PTX can declare only 48 KiB of shared variables. Local variables that come near that instead take this many bytes
/// at the start of the launch's dynamic shared memory, before the local arguments.
inline uint64_t dynamicVariableBytes(const KernelInfo &kernel) {
  constexpr uint64_t MostDeclared = 40 << 10; // The rest is room for the padding between them.
  return kernel.localBytes > MostDeclared ? (kernel.localBytes + 127) / 128 * 128 : 0;
}

} // namespace krn::driver::cuda
