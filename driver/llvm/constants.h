// Lets a variable be replaced by an address that is known only when the kernel runs.
#pragma once

namespace llvm {
class Constant;
} // namespace llvm

namespace krn::driver {

/// Turns the constant expressions and aggregates through which functions use `constant` into instructions, at the top
/// of those functions.
void expandUsers(llvm::Constant *constant);

} // namespace krn::driver
