// The files that a compilation reads.
#pragma once

#include <optional>
#include <string>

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

} // namespace krn::frontend
