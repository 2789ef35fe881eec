// What a user can ask of a program through the environment, to find its faults or to see where its time goes.
#pragma once

#include <krn/api.h>

#include <chrono>
#include <map>
#include <memory>
#include <string>

namespace krn {

class TraceFile;

/// Whether the variable KRN_CHECK asks for CompileOptions::check.
KRN_API bool areChecksRequested();

/// A timeline in Chrome's trace format. The file is whole after each span, and several processes can share it.
class KRN_API Profile {
public:
  struct Span {
    unsigned track = 0; ///< Spans of one track are drawn in one row.
    std::string category, name;
    std::chrono::steady_clock::time_point start, end;
    std::map<std::string, std::string> details;
  };

  /// Empties the file, unless another Profile has it open. An Error if it cannot be written.
  explicit Profile(const std::string &path);
  Profile(const Profile &) = delete;
  /// The one that the variable KRN_PROFILE names, or null. From then on krn's driver records nothing there by itself.
  static Profile *requested();

  /// Gives a number for a new track.
  unsigned addTrack(const std::string &name);
  /// An Error if the file takes no more.
  void record(const Span &span);

private:
  std::shared_ptr<TraceFile> file_;
};

} // namespace krn
