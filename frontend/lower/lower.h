// From a checked program to IR.
#pragma once

#include "frontend/check/tree.h"
#include "frontend/lex/source_map.h"
#include "ir/module.h"

namespace krn::frontend {

/// Lowers the kernels, whatever other files could refer to, and all that those reach. The program must have no errors.
std::unique_ptr<ir::Module> lower(const Program &program, const SourceMap &sourceMap, const Options &options);

} // namespace krn::frontend
