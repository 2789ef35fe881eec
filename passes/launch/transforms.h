// The transforms that gain most from knowing a launch. Each is described at the top of its own file.
#pragma once

#include "passes/analysis/ranges.h"

namespace krn::passes {

void narrow(ir::Function &function, const IdRanges &ids);
void splitOffsets(ir::Function &function);
void inferAlignment(ir::Function &function);

} // namespace krn::passes
