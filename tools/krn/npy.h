// NumPy's .npy files.
#pragma once

#include "array.h"
#include "fields.h"

namespace krn::tool {

/// Versions 1 to 3, in either byte order and either axis order. Throws an Error that says what is wrong.
Array decodeNpy(llvm::StringRef file);
/// One struct of an array that `decodeNpy` gave.
Field elementOf(const Array &array);
std::string encodeNpy(const Array &array);

} // namespace krn::tool
