// The verifier's rules for one instruction by itself: its types, its attributes and its number of targets.
#pragma once

#include "ir/function.h"

namespace krn::ir {

/// What is wrong with it, or an empty string.
std::string typeError(const Instruction &instruction);

} // namespace krn::ir
