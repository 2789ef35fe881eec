// An entry is the file `krn-KEY.KIND`: a checksum of its name and contents, then the contents. It is written under
// another name and renamed, so readers need no lock.
//
// LLVM's TempFile and pruneCache are not used: the one installs signal handlers in the host, and the other ends the
// process if the folder vanishes.

#include "runtime/cache/disk_cache.h"

#include "support/variables.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace krn::runtime {
namespace {

namespace fs = std::filesystem;

constexpr size_t DigestLength = 64;
constexpr uint64_t DefaultLimit = 256 << 20;
constexpr std::string_view Prefix = "krn-";

std::string fileName(llvm::StringRef kind, llvm::StringRef key) {
  return std::string(Prefix) + key.str() + "." + kind.str();
}

std::string checksum(const std::string &name, llvm::StringRef contents) { return digest(name + digest(contents)); }

/// Calls `transfer`, which is read or write, until all is done.
template <typename Byte>
bool transferAll(auto transfer, int file, Byte *bytes, size_t count) {
  for (size_t done = 0; done < count;) {
    ssize_t step = transfer(file, bytes + done, count - done);
    if (step == 0 || (step < 0 && errno != EINTR))
      return false;
    done += std::max<ssize_t>(step, 0);
  }
  return true;
}

/// Writing more would get the host a SIGXFSZ.
uint64_t maxFileBytes() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

} // namespace

std::string digest(llvm::StringRef bytes) {
  return llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes)), /*LowerCase=*/true);
}

std::optional<DiskCache> DiskCache::fromEnvironment() {
  using variables::text;
  std::optional<bool> isOn = variables::flag("KRN_CACHE");
  fs::path folder = isOn ? "" : text("KRN_CACHE");
  if (folder.empty() && !text("XDG_CACHE_HOME").empty())
    folder = fs::path(text("XDG_CACHE_HOME")) / "krn";
  if (folder.empty() && !text("HOME").empty())
    folder = fs::path(text("HOME")) / ".cache/krn";
  if (folder.empty() || isOn == false)
    return std::nullopt;
  return DiskCache(folder.has_filename() ? folder : folder.parent_path(),
                   variables::number("KRN_CACHE_LIMIT").value_or(DefaultLimit));
}

std::optional<std::string> DiskCache::load(llvm::StringRef kind, llvm::StringRef key) const {
  std::string name = fileName(kind, key);
  int file = open((folder_ / name).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0)
    return std::nullopt;
  auto closer = llvm::make_scope_exit([&] { close(file); });

  // An entry holds code that we will run, so it counts only if nobody else could have written it.
  struct stat status{};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) || size_t(status.st_size) < DigestLength ||
      uint64_t(status.st_size) > limit_)
    return std::nullopt;

  std::string sum(DigestLength, 0), contents(status.st_size - DigestLength, 0);
  if (!transferAll(read, file, sum.data(), sum.size()) || !transferAll(read, file, contents.data(), contents.size()) ||
      sum != checksum(name, contents))
    return std::nullopt;
  futimens(file, nullptr);
  return contents;
}

bool DiskCache::store(llvm::StringRef kind, llvm::StringRef key, llvm::StringRef contents) const {
  uint64_t bytes = DigestLength + contents.size();
  if (bytes > std::min(limit_, maxFileBytes()))
    return false;
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  mkdir(folder_.c_str(), 0700);

  constexpr std::string_view Suffix = ".partial";
  std::string partial = folder_ / (std::string(Prefix) + key.str() + "-XXXXXX" + std::string(Suffix));
  int file = mkostemps(partial.data(), Suffix.size(), O_CLOEXEC);
  if (file < 0)
    return false;
  std::string name = fileName(kind, key), sum = checksum(name, contents);
  bool isWritten =
      transferAll(write, file, sum.data(), sum.size()) && transferAll(write, file, contents.data(), contents.size());
  if (close(file) != 0 || !isWritten || rename(partial.c_str(), (folder_ / name).c_str()) != 0) {
    unlink(partial.c_str());
    return false;
  }

  // Listing a full folder is slow, so it is done at random, about once for each 1/64 of the limit that is stored. The
  // checksum serves as the random number.
  uint64_t random = std::stoull(sum.substr(0, 15), nullptr, 16);
  if (random % (limit_ / 64 + 1) < bytes)
    shrinkTo(limit_);
  return true;
}

std::vector<DiskCache::File> DiskCache::files() const {
  std::vector<File> found;
  std::error_code error, ignored;
  for (fs::directory_iterator entry(folder_, error), end; !error && entry != end; entry.increment(error)) {
    std::string name = entry->path().filename();
    llvm::StringRef key = llvm::StringRef(name).substr(Prefix.size(), DigestLength);
    if (!name.starts_with(Prefix) || key.size() != DigestLength || !std::ranges::all_of(key, llvm::isHexDigit))
      continue;
    std::error_code vanished;
    uint64_t bytes = entry->file_size(vanished);
    if (!vanished)
      found.push_back({entry->path(), name.substr(name.rfind('.') + 1), bytes, entry->last_write_time(ignored)});
  }
  return found;
}

void DiskCache::shrinkTo(uint64_t bytes) const {
  std::vector<File> all = files();
  std::ranges::sort(all, std::greater(), &File::lastUse);
  uint64_t total = 0;
  for (const File &file : all) {
    total += file.bytes;
    if (total > bytes || bytes == 0)
      unlink(file.path.c_str());
  }
}

} // namespace krn::runtime
