// Writes the driver's spans to the file that KRN_PROFILE names.
#include "driver/api/profile.h"

#include "driver/api/entry.h"
#include "support/trace_file.h"
#include "support/variables.h"

#include <atomic>

namespace krn::driver::api {
namespace {

std::atomic<bool> isStopped = false;

/// First called in zeModuleCreate, which fork() waits for.
TraceFile *profile() {
  if (isStopped)
    return nullptr;
  static TraceFile *const file = [] {
    const std::string path = variables::text("KRN_PROFILE");
    return path.empty() ? nullptr : new TraceFile(path);
  }();
  return file;
}

} // namespace

bool isProfiling() { return profile(); }
void stopProfile() { isStopped = true; }

void recordSpan(const char *category, const std::string &name, std::chrono::steady_clock::time_point start) {
  TraceFile *file = profile();
  if (!file)
    return;
  const auto end = std::chrono::steady_clock::now();
  try {
    thread_local const unsigned track = file->addTrack("Level Zero");
    file->record(track, category, name, start, end);
  } catch (...) {
    recordFailure("writing the profile");
  }
}

} // namespace krn::driver::api
