// How the tools read and write files. The path `-` is standard input or standard output.
#pragma once

#include "support/diagnostics.h"

#include <llvm/ADT/ArrayRef.h>

#include <optional>

namespace krn {

/// What messages call the input at `path`.
inline std::string inputName(const std::string &path) { return path == "-" ? "<stdin>" : path; }

std::optional<std::string> readFile(const std::string &path, Diagnostics &diagnostics);

struct OutputFile {
  std::string path, bytes;
};

/// Replaces each file whole, and none until all are written. Refuses to replace one of `inputs`, or to put binary data
/// on a terminal.
bool replaceFiles(llvm::ArrayRef<OutputFile> outputs, llvm::ArrayRef<std::string> inputs, Diagnostics &diagnostics);

} // namespace krn
