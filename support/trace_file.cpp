// The file is a JSON array. Each event overwrites the closing bracket and writes it again, under a lock on the file.

#include "support/trace_file.h"

#include "support/fork.h"

#include <llvm/Support/Errno.h>
#include <llvm/Support/JSON.h>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <stdexcept>

namespace krn {
namespace {

using llvm::json::Object;

ForkSafeMutex mutex; // the lock on the file keeps out only other processes

std::string valid(const std::string &text) { return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text); }

std::string textOf(Object event, unsigned track) {
  event["pid"] = getpid();
  event["tid"] = track;
  std::string text;
  llvm::raw_string_ostream(text) << llvm::json::Value(std::move(event));
  return text;
}

double microseconds(std::chrono::nanoseconds time) { return std::chrono::duration<double, std::micro>(time).count(); }

[[noreturn]] void refuse(const std::string &path, int error) {
  throw std::runtime_error("cannot write the profile '" + path + "': " + llvm::sys::StrError(error));
}

} // namespace

TraceFile::TraceFile(const std::string &path)
    : path_(path), file_(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
  if (file_ < 0)
    refuse(path, errno);
  bool isFirst = flock(file_, LOCK_EX | LOCK_NB) == 0;
  if (isFirst && (ftruncate(file_, 0) != 0 || write(file_, "[\n]\n", 4) != 4)) {
    int error = errno;
    close(file_);
    refuse(path, error);
  }
  flock(file_, LOCK_SH);
}

TraceFile::~TraceFile() { close(file_); }

unsigned TraceFile::addTrack(const std::string &name) {
  std::lock_guard lock(mutex);
  append(textOf(Object{{"ph", "M"}, {"name", "thread_name"}, {"args", Object{{"name", valid(name)}}}}, ++tracks_));
  return tracks_;
}

void TraceFile::record(unsigned track, const std::string &category, const std::string &name, Time start, Time end,
                       const std::map<std::string, std::string> &details) {
  Object arguments;
  for (const auto &[key, text] : details)
    arguments[valid(key)] = valid(text);
  Object event{{"ph", "X"},
               {"cat", valid(category)},
               {"name", valid(name)},
               {"ts", microseconds(start.time_since_epoch())},
               {"dur", microseconds(end - start)},
               {"args", std::move(arguments)}};
  std::lock_guard lock(mutex);
  append(textOf(std::move(event), track));
}

void TraceFile::append(const std::string &event) {
  constexpr off_t EndBytes = 3;
  struct flock whole = {.l_type = F_WRLCK};
  fcntl(file_, F_SETLKW, &whole);
  off_t end = lseek(file_, 0, SEEK_END) - EndBytes;
  std::string text = (end > 1 ? ",\n" : "\n") + event + "\n]\n";
  ssize_t written = pwrite(file_, text.data(), text.size(), end);
  int error = written < 0 ? errno : ENOSPC;
  whole.l_type = F_UNLCK;
  fcntl(file_, F_SETLK, &whole);
  if (written != ssize_t(text.size()))
    refuse(path_, error);
}

} // namespace krn
