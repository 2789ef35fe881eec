// The macros that every OpenCL C program starts with.
#pragma once

#include "frontend/input/options.h"

namespace krn::frontend {

/// What follows the name in the macro's definition, with a zero after it; null if there is no such macro. A name is
/// looked up when a program first mentions it, so those that it does not use cost nothing.
const char *predefinedMacro(std::string_view name, const Options &options);

} // namespace krn::frontend
