// A timeline in Chrome's trace format, as KRN_PROFILE names one. The file is whole after each span, and several
// processes can share it. A failure to write is a std::runtime_error.
#pragma once

#include <chrono>
#include <map>
#include <string>

namespace krn {

class TraceFile {
public:
  using Time = std::chrono::steady_clock::time_point;

  /// Empties the file, unless another TraceFile has it open.
  explicit TraceFile(const std::string &path);
  TraceFile(const TraceFile &) = delete;
  ~TraceFile();

  /// Gives a number for a new row of the timeline.
  unsigned addTrack(const std::string &name);
  /// Each span is one line of the file.
  void record(unsigned track, const std::string &category, const std::string &name, Time start, Time end,
              const std::map<std::string, std::string> &details = {});

private:
  void append(const std::string &event);

  std::string path_;
  int file_;
  unsigned tracks_ = 0;
};

} // namespace krn
