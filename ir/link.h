// Joins separately compiled modules.
#pragma once

#include "ir/module.h"

namespace krn::ir {

/// One module with all that the units define; what none defines stays declared. Null after an error.
std::unique_ptr<ir::Module> link(llvm::ArrayRef<std::unique_ptr<ir::Module>> units, Diagnostics &diagnostics);

} // namespace krn::ir
