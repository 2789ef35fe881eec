// Finds and reads the files that a program includes, each once.
#pragma once

#include "frontend/input/options.h"
#include "frontend/input/source.h"
#include "frontend/lex/source_map.h"

#include <llvm/Support/FileSystem/UniqueID.h>

#include <map>
#include <set>

namespace krn::frontend {

struct Header {
  std::string path;
  const Text *text = nullptr;
  std::optional<llvm::sys::fs::UniqueID> identity; ///< For a file on disk, which may have many paths.
};

class Headers {
public:
  static constexpr size_t maxBytes = 256 << 20;

  Headers(const Options &options, SourceMap &sourceMap, std::vector<Dependency> *dependencies)
      : options_(options), sourceMap_(sourceMap), dependencies_(dependencies) {}

  /// Makes the file that is being compiled known. If it is not text, that is reported and it is empty.
  Header fromBytes(std::string path, std::string bytes, SourceLocation wantedAt);

  /// `name` has its quotes or angle brackets. Looks among the headers in memory, then for a quoted name beside
  /// `includer`, then in the -I folders. Null if it is nowhere.
  const Header *find(std::string_view name, const Header &includer, SourceLocation wantedAt);

  void markOnce(const Header &header);
  bool isMarkedOnce(const Header &header) const;

private:
  const Header *findInMemory(const std::string &name, SourceLocation wantedAt);
  const Header *findOnDisk(const std::string &path, SourceLocation wantedAt);

  const Options &options_;
  SourceMap &sourceMap_;
  std::vector<Dependency> *dependencies_;
  std::map<std::string, Header> inMemory_, onDisk_; ///< A header with no text is missing.
  std::set<const Text *> onceTexts_;
  std::set<llvm::sys::fs::UniqueID> onceFiles_;
};

} // namespace krn::frontend
