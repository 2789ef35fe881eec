// The C++ header that goes with an object file.
#pragma once

#include "ir/module.h"

namespace krn::tool {

/// A name from a kernel or a file as a C++ identifier that is no keyword and no common macro.
std::string hostName(llvm::StringRef name);

/// Declares, in the namespace `name`, the kernels' structs and a typed launcher for each kernel.
std::string hostHeader(const ir::Module &module, const std::string &name, Diagnostics &diagnostics);

} // namespace krn::tool
