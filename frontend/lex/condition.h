// The expression of an #if.
#pragma once

#include "frontend/lex/expander.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace krn::frontend {

/// Reads an expression from the expander, as far as its first mistake, which makes it false. `answer` is called after
/// the `(` of a query such as `__has_include`, and reads its argument.
bool evaluateCondition(Expander &expander, MacroTable &macros, SourceMap &sourceMap,
                       llvm::function_ref<bool(std::string_view query)> answer);

} // namespace krn::frontend
