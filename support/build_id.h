// Telling one build of the compiler or of a driver from another, by the ids that the linker gave them.
#pragma once

#include <string>
#include <string_view>

struct dl_phdr_info;

namespace krn {

/// Whether a loaded object is the library or the program that this code is part of.
bool holdsThisCode(const dl_phdr_info &object);

/// Of the library or the program that this code is part of.
const std::string &ownBuildId();

/// Of this code, LLVM and the translator together.
const std::string &compilerBuildId();

/// Of the first loaded library whose file name starts with `prefix`; empty if there is none.
std::string libraryBuildId(std::string_view prefix);

} // namespace krn
