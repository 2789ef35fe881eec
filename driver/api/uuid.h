// Names for this build of the driver and for the things that it makes.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace krn::driver::api {

using Uuid = std::array<uint8_t, 16>;

inline Uuid uuidOf(std::string_view text) {
  return llvm::BLAKE3::hash<sizeof(Uuid)>(llvm::arrayRefFromStringRef(text));
}

} // namespace krn::driver::api
