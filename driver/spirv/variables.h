// The variables in global memory that all kernels of a program share. Each kernel is compiled alone, so they cannot be
// part of its code: they lie in one block of the device's memory, whose address each launch is given.
#pragma once

#include "driver/spirv/program.h"

namespace krn::driver::spirv {

/// On each variable in the block: its offset there, as an i64.
inline constexpr const char *OffsetMetadata = "krn.offset";

/// Before the linkage name of an exported variable, in the name that the translator is given. No kernel's has a dot.
inline constexpr const char *ExportPrefix = "export.";

/// Gives each variable its offset, and takes its initial value away. Constants go with them if they point to a
/// variable, or if one points to them.
VariableBlock gatherVariables(llvm::Module &module);

} // namespace krn::driver::spirv
