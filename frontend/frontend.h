// From OpenCL C source to IR: preprocess, parse, check, lower.
#pragma once

#include "frontend/options.h"
#include "ir/module.h"

namespace krn::frontend {

struct Source {
  std::string name; ///< For diagnostics; quoted includes are looked for beside it.
  std::string text; ///< The bytes as they were saved, in any supported encoding.
};

/// A file that the preprocessor looked for on disk. One that was missing matters too: creating it changes the result.
struct Dependency {
  std::string path;
  std::optional<std::string> contents;
};

/// Unoptimised IR, or null after an error. Functions that are declared and called but not defined stay declarations.
std::unique_ptr<ir::Module> compile(const Source &source, const Options &options, Diagnostics &diagnostics,
                                    std::vector<Dependency> *dependencies = nullptr);

/// The preprocessed text, as for -E.
std::string preprocess(const Source &source, const Options &options, Diagnostics &diagnostics,
                       std::vector<Dependency> *dependencies = nullptr);

} // namespace krn::frontend
