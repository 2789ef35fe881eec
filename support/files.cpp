// A file is written beside its final place and renamed into it. A pipe or a device cannot be, and is written directly.
#include "support/files.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <unistd.h>

namespace krn {
namespace {

namespace fs = llvm::sys::fs;

constexpr size_t maxInputBytes = size_t(4) << 30;

std::error_code writeAll(int descriptor, llvm::StringRef bytes) {
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  stream << bytes;
  std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

bool isStandardOutput(const std::string &path) { return path == "-" || path == "/dev/stdout"; }

bool isReplaceable(const std::string &path) {
  return !isStandardOutput(path) && !path.starts_with("/dev/fd/") && (!fs::exists(path) || fs::is_regular_file(path));
}

std::error_code writeDirectly(const OutputFile &output) {
  if (isStandardOutput(output.path))
    return writeAll(STDOUT_FILENO, output.bytes);
  int descriptor = -1;
  std::error_code error = fs::openFileForWrite(output.path, descriptor);
  if (!error) {
    error = writeAll(descriptor, output.bytes);
    close(descriptor);
  }
  return error;
}

/// An output on its way. It is removed unless it is kept, also if a signal ends the process.
class StagedFile {
public:
  ~StagedFile() {
    if (temporary_)
      llvm::consumeError(temporary_->discard());
  }

  std::error_code write(const OutputFile &output) {
    if (fs::real_path(output.path, target_)) // A link stays one.
      target_ = output.path;
    llvm::SmallString<128> pattern = llvm::sys::path::parent_path(target_);
    llvm::sys::path::append(pattern, ".krn-%%%%%%%%.tmp");
    llvm::Expected<fs::TempFile> temporary = fs::TempFile::create(pattern);
    if (!temporary)
      return llvm::errorToErrorCode(temporary.takeError());
    temporary_ = std::move(*temporary);
    if (llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(target_))
      static_cast<void>(fs::setPermissions(temporary_->FD, *permissions));
    return writeAll(temporary_->FD, output.bytes);
  }

  bool isWritten() const { return temporary_.has_value(); }

  std::error_code keep() {
    llvm::Error error = temporary_->keep(target_);
    temporary_.reset();
    return llvm::errorToErrorCode(std::move(error));
  }

private:
  llvm::SmallString<128> target_;
  std::optional<fs::TempFile> temporary_;
};

const char *objection(const OutputFile &output, llvm::ArrayRef<OutputFile> earlier,
                      llvm::ArrayRef<std::string> inputs) {
  if (isStandardOutput(output.path) && isatty(STDOUT_FILENO) && output.bytes.find('\0') != std::string::npos)
    return "binary data does not belong on a terminal; name a file with -o";
  if (fs::is_directory(output.path))
    return "it is a folder";
  if (!isReplaceable(output.path))
    return nullptr;
  for (const std::string &input : inputs)
    if (input != "-" && fs::equivalent(input, output.path))
      return "it is also an input";
  for (const OutputFile &other : earlier)
    if (other.path == output.path || fs::equivalent(other.path, output.path))
      return "two outputs have that name";
  return nullptr;
}

} // namespace

std::optional<std::string> readFile(const std::string &path, Diagnostics &diagnostics) {
  int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  std::string bytes;
  char block[1 << 16];
  ssize_t count = -1;
  while (descriptor >= 0 && bytes.size() <= maxInputBytes && (count = read(descriptor, block, sizeof block)) != 0) {
    if (count > 0)
      bytes.append(block, count);
    else if (errno != EINTR)
      break;
  }
  std::error_code error(count > 0 ? EFBIG : errno, std::generic_category());
  if (descriptor >= 0)
    close(descriptor);
  if (count == 0)
    return bytes;
  diagnostics.error("cannot read '" + inputName(path) + "': " + error.message());
  return std::nullopt;
}

bool replaceFiles(llvm::ArrayRef<OutputFile> outputs, llvm::ArrayRef<std::string> inputs, Diagnostics &diagnostics) {
  auto fail = [&](const OutputFile &output, const std::string &why) {
    diagnostics.error("cannot write " + (output.path == "-" ? "to standard output" : "'" + output.path + "'") + ": " +
                      why);
    return false;
  };
  std::vector<StagedFile> staged(outputs.size());
  for (size_t at = 0; at < outputs.size(); ++at) {
    if (const char *why = objection(outputs[at], outputs.take_front(at), inputs))
      return fail(outputs[at], why);
    if (isReplaceable(outputs[at].path))
      if (std::error_code error = staged[at].write(outputs[at]))
        return fail(outputs[at], error.message());
  }
  for (size_t at = 0; at < outputs.size(); ++at)
    if (std::error_code error = staged[at].isWritten() ? staged[at].keep() : writeDirectly(outputs[at]))
      return fail(outputs[at], error.message());
  return true;
}

} // namespace krn
