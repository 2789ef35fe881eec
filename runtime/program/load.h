// From containers and unlinked IR to the library's programs.
#pragma once

#include "compiler/container.h"
#include "frontend/frontend.h"

#include <krn/aot.h>

namespace krn::runtime {

/// Checks and optimises a verified module. Throws CompileError.
Program programFromUnit(std::unique_ptr<ir::Module> unit, const CompileOptions &options);

std::vector<frontend::Source> sourcesOf(const std::vector<Unit> &units);
/// The container, if the units are one container that has only SPIR-V. That can be linked with nothing else.
std::optional<compiler::Container> loneSpirv(const std::vector<Unit> &units);

} // namespace krn::runtime
