// A folder of entries that many processes share. Nothing here fails: whatever goes wrong is a miss.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace krn::runtime {

/// The BLAKE3 hash, as 64 hexadecimal digits.
std::string digest(llvm::StringRef bytes);

class DiskCache {
public:
  struct File {
    std::filesystem::path path;
    std::string kind; ///< `partial` for what a writer has not finished.
    uint64_t bytes;
    std::filesystem::file_time_type lastUse;
  };

  /// As KRN_CACHE and KRN_CACHE_LIMIT say at this moment; nothing when it is off.
  static std::optional<DiskCache> fromEnvironment();
  DiskCache(std::filesystem::path folder, uint64_t limit) : folder_(std::move(folder)), limit_(limit) {}

  /// `kind` is one word, and `key` is a digest.
  std::optional<std::string> load(llvm::StringRef kind, llvm::StringRef key) const;
  /// Whether the entry was stored.
  bool store(llvm::StringRef kind, llvm::StringRef key, llvm::StringRef contents) const;

  /// Only those that are ours: the folder may hold others.
  std::vector<File> files() const;
  /// Removes the files that have gone longest unused, until the rest fit in `bytes`.
  void shrinkTo(uint64_t bytes) const;

  const std::filesystem::path &folder() const { return folder_; }
  uint64_t limit() const { return limit_; }

private:
  std::filesystem::path folder_;
  uint64_t limit_;
};

} // namespace krn::runtime
