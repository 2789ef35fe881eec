// From containers and unlinked IR to the library's programs.
#pragma once

#include "ir/module.h"

#include <krn/program.h>

namespace krn::runtime {

/// Checks and optimises a verified module. Throws CompileError.
Program programFromUnit(std::unique_ptr<ir::Module> unit, const CompileOptions &options);

} // namespace krn::runtime
