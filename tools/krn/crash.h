// On the CPU a kernel runs in this process, so a wild access ends it. This makes that an ordinary error.
#pragma once

#include <string>

namespace krn::tool {

/// From now on, a crash writes `message` to standard error and exits with 1. It stays in force after the launch, since
/// a wild write may do its harm only later.
void explainCrashes(const std::string &message);

} // namespace krn::tool
