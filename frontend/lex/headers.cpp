// Every path that is tried is recorded as a dependency, found or not.
#include "frontend/lex/headers.h"

#include "frontend/lex/encoding.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

namespace krn::frontend {
namespace {

std::string within(std::string_view folder, const std::string &name) {
  return std::string(folder).append(folder.empty() || folder.ends_with('/') ? "" : "/").append(name);
}

std::string tooLarge(const std::string &path) {
  return "'" + path + "' is larger than " + std::to_string(Headers::maxBytes >> 20) + " MiB";
}

} // namespace

Header Headers::fromBytes(std::string path, std::string bytes, SourceLocation wantedAt) {
  std::optional<Text> text;
  if (bytes.size() > maxBytes)
    sourceMap_.fatal(wantedAt, tooLarge(path));
  else if (text = decodeText(std::move(bytes)); !text)
    sourceMap_.fatal(wantedAt,
                     "'" + path + "' is not text: it is binary, or UTF-16 that is damaged or has no byte-order mark");
  return {std::move(path), &sourceMap_.keep(text ? std::move(*text) : Text{})};
}

const Header *Headers::findInMemory(const std::string &name, SourceLocation wantedAt) {
  auto given = options_.headers.find(name);
  if (given == options_.headers.end())
    return nullptr;
  Header &header = inMemory_[name];
  if (!header.text)
    header = fromBytes(name, given->second, wantedAt);
  return &header;
}

const Header *Headers::findOnDisk(const std::string &path, SourceLocation wantedAt) {
  auto [entry, isNew] = onDisk_.try_emplace(path);
  Header &header = entry->second;
  if (!isNew)
    return header.text ? &header : nullptr;

  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status) || !llvm::sys::fs::is_regular_file(status)) {
    if (dependencies_)
      dependencies_->push_back({path, std::nullopt});
    return nullptr;
  }
  if (status.getSize() > maxBytes) {
    sourceMap_.fatal(wantedAt, tooLarge(path));
    return nullptr;
  }
  // Volatile, so that it is read and not mapped: an editor that truncates it must not kill the process.
  auto buffer = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  if (!buffer) {
    sourceMap_.fatal(wantedAt, "cannot read '" + path + "': " + buffer.getError().message());
    return nullptr;
  }
  if (dependencies_)
    dependencies_->push_back({path, (*buffer)->getBuffer().str()});
  header = fromBytes(path, (*buffer)->getBuffer().str(), wantedAt);
  header.identity = status.getUniqueID();
  return &header;
}

const Header *Headers::find(std::string_view name, const Header &includer, SourceLocation wantedAt) {
  std::string path(name.substr(1, name.size() - 2));
  if (const Header *header = findInMemory(path, wantedAt))
    return header;
  std::ranges::replace(path, '\\', '/'); // As written on Windows.
  if (path.starts_with('/'))
    return findOnDisk(path, wantedAt);
  if (name[0] == '"') {
    std::string beside = includer.path.substr(0, includer.path.rfind('/') + 1) + path;
    if (const Header *header = findInMemory(beside, wantedAt))
      return header;
    if (const Header *header = findOnDisk(beside, wantedAt))
      return header;
  }
  for (const std::string &folder : options_.includeFolders)
    if (const Header *header = findOnDisk(within(folder, path), wantedAt))
      return header;
  return nullptr;
}

void Headers::markOnce(const Header &header) {
  onceTexts_.insert(header.text);
  if (llvm::sys::fs::UniqueID identity{}; header.identity)
    onceFiles_.insert(*header.identity);
  else if (!inMemory_.contains(header.path) && !llvm::sys::fs::getUniqueID(header.path, identity))
    onceFiles_.insert(identity); // The main file, which may include itself.
}

bool Headers::isMarkedOnce(const Header &header) const {
  return onceTexts_.contains(header.text) || (header.identity && onceFiles_.contains(*header.identity));
}

} // namespace krn::frontend
