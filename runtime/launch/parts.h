// A launch whose group size does not divide its global size, as launches whose groups do.
#pragma once

#include "passes/launch/uneven_groups.h"

#include <krn/program.h>
#include <krn/range.h>

namespace krn::runtime {

/// The first `rank` dimensions of `size`.
Size withRank(const ir::Size3 &size, unsigned rank);

struct LaunchPart {
  Range range;
  passes::WholeLaunch whole;
};

/// In the order of their groups. None if the groups divide the range, which has been checked and is not empty.
std::vector<LaunchPart> partsOf(const KernelInfo &kernel, const Range &range);

} // namespace krn::runtime
