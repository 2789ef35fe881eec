// From OpenCL C source to IR: preprocess, parse, check, lower.
#pragma once

#include "frontend/input/options.h"
#include "frontend/input/source.h"
#include "ir/module.h"

namespace krn::frontend {

/// Unoptimised IR, or null after an error. Functions that are declared and called but not defined stay declarations.
std::unique_ptr<ir::Module> compile(const Source &source, const Options &options, Diagnostics &diagnostics,
                                    std::vector<Dependency> *dependencies = nullptr);

/// The preprocessed text, as for -E.
std::string preprocess(const Source &source, const Options &options, Diagnostics &diagnostics,
                       std::vector<Dependency> *dependencies = nullptr);

} // namespace krn::frontend
