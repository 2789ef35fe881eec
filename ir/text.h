// The text form of the IR (.kir), which docs/ir.md describes. Printing, parsing and printing again gives the same text.
#pragma once

#include "ir/module.h"

namespace krn::ir {

/// The newest version that `parse` reads, and the one that `print` writes.
inline constexpr unsigned TextVersion = 1;

/// Whether this may be part of a name without quotes.
bool isNameCharacter(char c);
/// OpenCL's suffix, such as `rtz`; empty for the default.
const char *roundingName(Rounding rounding);

/// With `locations`, each instruction says where in the source it came from, and nothing is lost.
std::string print(const Module &module, bool locations = false);

/// A verified module, or null after an error.
std::unique_ptr<Module> parse(llvm::StringRef text, llvm::StringRef fileName, Diagnostics &diagnostics);

} // namespace krn::ir
