// Completes the messages of the stages after the frontend, which know a place but not the text there.
#pragma once

#include "frontend/frontend.h"

namespace krn::compiler {

/// The same messages, each with the whole path and the source line where one of these files has it.
Diagnostics withSourceLines(const Diagnostics &diagnostics, llvm::ArrayRef<frontend::Source> sources,
                            llvm::ArrayRef<frontend::Dependency> dependencies);

} // namespace krn::compiler
