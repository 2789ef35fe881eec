// OpenCL C's names for IR types.
#pragma once

#include "ir/type.h"

#include <llvm/ADT/StringRef.h>

namespace krn::codegen {

/// Of a scalar or a vector.
std::string openClName(ir::Type type, ir::Sign sign = ir::Sign::Signed);
/// The reverse; void for any other name.
ir::Type typeFromOpenClName(llvm::StringRef name);

/// For a kernel parameter of which only the IR type is known.
std::string defaultTypeName(ir::Type type);

} // namespace krn::codegen
