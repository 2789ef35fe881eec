// The expression of an #if.
#pragma once

#include "frontend/lex/expander.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace krn::frontend {

/// Reads up to End, or to an error, after which the condition is false. `hasInclude` reads the name of a header from
/// the expander and says whether there is one.
bool evaluateCondition(Expander &expander, MacroTable &macros, SourceMap &sourceMap,
                       llvm::function_ref<bool()> hasInclude);

} // namespace krn::frontend
