// What KRN_PROFILE records of a program that calls Level Zero: its builds, compilations and launches.
#pragma once

#include <chrono>
#include <string>

namespace krn::driver::api {

/// Opens the file at the first call, and throws if that fails.
bool isProfiling();
/// For a host that keeps the profile itself, as the OpenCL driver does.
void stopProfile();

/// Records a span that has just ended, on a track of the calling thread's. A full disk does not fail the program.
void recordSpan(const char *category, const std::string &name, std::chrono::steady_clock::time_point start);

} // namespace krn::driver::api
