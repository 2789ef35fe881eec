// Preloaded into a process, makes its writes to the cache go wrong in the way that the variable FAULT names.

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>

static bool isEntry(int file) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), ignored).extension() == ".partial";
}

extern "C" __attribute__((visibility("default"))) ssize_t write(int file, const void *bytes, size_t count) {
  constexpr size_t Checksum = 64;
  if (!isEntry(file) || count <= Checksum)
    return syscall(SYS_write, file, bytes, count);
  syscall(SYS_write, file, bytes, count / 2);
  if (std::string_view(std::getenv("FAULT")) == "kill")
    std::raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}
