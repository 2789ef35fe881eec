// Native code for devices that need not be present. A target is `cpu` (this one), `ptx` or `intel:DEVICE`.
#pragma once

#include "support/diagnostics.h"

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace krn::tool {

/// What zeModuleCreate takes in place of the SPIR-V on such a device.
std::optional<std::string> nativeBinary(llvm::StringRef spirv, const std::string &target, Diagnostics &diagnostics);

/// The code of every kernel as text, for `cpu` or `ptx`.
std::optional<std::string> nativeListing(llvm::StringRef spirv, const std::string &target, Diagnostics &diagnostics);

} // namespace krn::tool
