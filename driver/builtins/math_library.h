// The host's implementations of the `krn.math.*` primitives.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace krn::driver {

/// The symbol of a C function that computes `primitive` on `lanes` values at once, taking and returning LLVM vectors
/// (scalars for one lane). There is always one for a single lane.
std::optional<std::string> mathSymbol(std::string_view primitive, unsigned lanes);

/// The address of a symbol that `mathSymbol` gave, or null for any other.
void *mathAddress(std::string_view symbol);

} // namespace krn::driver
