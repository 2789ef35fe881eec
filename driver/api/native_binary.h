// The bytes of ZE_MODULE_FORMAT_NATIVE. docs/driver.md gives the layout.
#pragma once

#include "driver/kernel_info.h"

#include <string_view>

namespace krn::driver::api {

/// The target of a binary whose code is PTX, which every NVIDIA GPU takes.
inline constexpr std::string_view PtxTarget = "ptx";

struct NativeBinary {
  struct Kernel {
    KernelInfo info;
    std::string code; ///< Empty if it has not been compiled.
  };

  std::string target;
  std::string spirv;                          ///< For the kernels with no code, and for other builds of the driver.
  std::optional<std::vector<Kernel>> kernels; ///< Unknown if another build wrote them.

  std::string encode() const;
  /// Throws ZE_RESULT_ERROR_INVALID_NATIVE_BINARY if it is damaged, newer or something else.
  static NativeBinary decode(std::string_view bytes);
};

} // namespace krn::driver::api
