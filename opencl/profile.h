// What KRN_PROFILE records. Without that variable, these do nothing.
#pragma once

#include "opencl/failure.h"

#include <krn/diagnosis.h>
#include <krn/task.h>

namespace krn::opencl {

using Details = std::map<std::string, std::string>;

inline bool isProfiling() { return Profile::requested(); }
unsigned addTrack(const std::string &name);

/// Records the command when it has ended.
void recordCommand(unsigned track, const Task &task, cl_command_type type, Details details);
/// Records a compilation that has just ended, on a track of the calling thread's. Its category is `build` for a program
/// and `compile` for a kernel.
void recordCompilation(const char *category, const std::string &name, std::chrono::steady_clock::time_point start,
                       Details details);

} // namespace krn::opencl
