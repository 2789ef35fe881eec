// Compiling while launches go on.
#pragma once

#include <functional>

namespace krn::runtime {

/// Jobs run one at a time, each in a `Compiling` scope, on a thread that lives only while there are any. A job must own
/// what it uses, and must not throw. One that has not begun by exit(), or by fork() in the child, never runs.
void runInBackground(std::function<void()> job);

} // namespace krn::runtime
