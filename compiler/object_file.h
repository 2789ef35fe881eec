// Containers inside ELF files, where they have a section of their own.
#pragma once

#include "compiler/container.h"

namespace krn::compiler {

/// The symbols at the first byte of the container with this name, and just past its last.
inline std::string beginSymbol(llvm::StringRef name) { return "krn_begin_" + name.str(); }
inline std::string endSymbol(llvm::StringRef name) { return "krn_end_" + name.str(); }

/// A relocatable object for the host's processor.
std::string writeObjectFile(const Container &container);

bool isSpirv(llvm::StringRef bytes);
/// Whether the bytes start as a container, an ELF file or an archive does.
bool mayHoldContainers(llvm::StringRef bytes);

/// Every container in a file of one of those kinds. Empty after an error; a file with none is one.
std::vector<Container> readContainers(llvm::StringRef bytes, llvm::StringRef file, Diagnostics &diagnostics);

} // namespace krn::compiler
