// The text form of the IR (.kir), which docs/ir.md describes. Printing, parsing and printing again gives the same text.
#pragma once

#include "ir/module.h"

namespace krn::ir {

/// The newest version that `parse` reads, and the one that `print` writes.
inline constexpr unsigned TextVersion = 1;

/// Whether this may be part of a name without quotes.
bool isNameCharacter(char c);

// By the value of the enumerator; empty for the default. The first are also the suffixes of OpenCL C.
inline constexpr const char *roundingNames[] = {"", "rte", "rtz", "rtp", "rtn"};
inline constexpr const char *orderNames[] = {"", "acquire", "release", "acq_rel", "seq_cst"};
inline constexpr const char *scopeNames[] = {"", "work_item", "sub_group", "work_group", "device", "all_devices"};
inline const char *roundingName(Rounding rounding) { return roundingNames[unsigned(rounding)]; }

/// With `locations`, each instruction says where in the source it came from, and nothing is lost.
std::string print(const Module &module, bool locations = false);

/// A verified module, or null after an error.
std::unique_ptr<Module> parse(llvm::StringRef text, llvm::StringRef fileName, Diagnostics &diagnostics);

} // namespace krn::ir
