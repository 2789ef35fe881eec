// KRN_CHECK and KRN_PROFILE, as a program that is built on the library sees them.

#include "runtime/device/drivers.h"
#include "support/trace_file.h"
#include "support/variables.h"

#include <krn/diagnosis.h>
#include <krn/error.h>

namespace krn {

template <typename Write>
static auto orError(Write write) {
  try {
    return write();
  } catch (const std::runtime_error &error) {
    throw Error(error.what());
  }
}

bool areChecksRequested() { return variables::isOn("KRN_CHECK"); }

Profile::Profile(const std::string &path) : file_(orError([&] { return std::make_shared<TraceFile>(path); })) {}

Profile *Profile::requested() {
  static Profile *const profile = []() -> Profile * {
    const std::string path = variables::text("KRN_PROFILE");
    if (path.empty())
      return nullptr;
    runtime::stopDriversProfile();
    return new Profile(path);
  }();
  return profile;
}

unsigned Profile::addTrack(const std::string &name) {
  return orError([&] { return file_->addTrack(name); });
}

void Profile::record(const Span &span) {
  orError([&] { file_->record(span.track, span.category, span.name, span.start, span.end, span.details); });
}

} // namespace krn
