// A header, then entries. The header's own check tells a damaged size or version from a truncated or newer container.
#include "runtime/aot/container.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>

#include <cstring>

namespace krn::aot {
namespace {

using llvm::StringRef;
using llvm::support::ulittle32_t;
using llvm::support::ulittle64_t;

/// The same in every version.
struct Header {
  char magic[8];
  ulittle32_t version, entryCount;
  ulittle64_t bodyBytes;
  std::array<uint8_t, 16> bodyHash;
  std::array<uint8_t, 8> headerHash; ///< Of all above.
};

enum class EntryKind : uint32_t { Name = 1, Ir, Spirv, Native };

/// Followed by its label and its contents, each padded with zeros to the alignment.
struct Entry {
  ulittle32_t kind, labelBytes;
  ulittle64_t contentBytes;
};
static_assert(sizeof(Header) == 48 && sizeof(Entry) == 16);

template <typename T>
StringRef bytesOf(const T &record) {
  return {reinterpret_cast<const char *>(&record), sizeof record};
}

template <size_t Bytes>
std::array<uint8_t, Bytes> hash(StringRef bytes) {
  return llvm::BLAKE3::hash<Bytes>(llvm::arrayRefFromStringRef(bytes));
}

auto hashOf(const Header &header) { return hash<8>(bytesOf(header).drop_back(sizeof header.headerHash)); }

void appendPadded(std::string &body, StringRef bytes) {
  body.append(bytes.data(), bytes.size());
  body.resize(llvm::alignTo(body.size(), Container::alignment));
}

bool takePadded(StringRef &body, uint64_t size, StringRef &bytes) {
  bytes = body.take_front(size);
  body = body.substr(llvm::alignTo(bytes.size(), Container::alignment));
  return bytes.size() == size;
}

bool readEntries(StringRef body, uint32_t count, Container &container) {
  for (; count > 0; --count) {
    Entry entry{};
    StringRef bytes, label, contents;
    if (!takePadded(body, sizeof entry, bytes))
      return false;
    std::memcpy(&entry, bytes.data(), sizeof entry);
    if (!takePadded(body, entry.labelBytes, label) || !takePadded(body, entry.contentBytes, contents))
      return false;
    switch (EntryKind(uint32_t(entry.kind))) {
    case EntryKind::Name: container.name = contents; break;
    case EntryKind::Ir: container.ir = contents; break;
    case EntryKind::Spirv: container.spirv = contents; break;
    case EntryKind::Native: container.natives.push_back({label.str(), contents.str()}); break;
    default: break; // Later releases may add kinds that a reader can do without.
    }
  }
  return body.empty() && !container.ir.empty() && container.spirv.size() % sizeof(uint32_t) == 0;
}

} // namespace

std::string writeContainer(const Container &container) {
  Header header{};
  std::string body;
  auto add = [&](EntryKind kind, StringRef label, StringRef contents) {
    appendPadded(body,
                 bytesOf(Entry{ulittle32_t(uint32_t(kind)), ulittle32_t(label.size()), ulittle64_t(contents.size())}));
    appendPadded(body, label);
    appendPadded(body, contents);
    header.entryCount += 1;
  };
  add(EntryKind::Name, "", container.name);
  add(EntryKind::Ir, "", container.ir);
  if (!container.spirv.empty())
    add(EntryKind::Spirv, "", container.spirv);
  for (const Container::Native &native : container.natives)
    add(EntryKind::Native, native.target, native.binary);

  std::memcpy(header.magic, Container::magic.data(), sizeof header.magic);
  header.version = Container::version;
  header.bodyBytes = body.size();
  header.bodyHash = hash<16>(body);
  header.headerHash = hashOf(header);
  return bytesOf(header).str() + body;
}

std::optional<Container> takeContainer(StringRef &bytes, StringRef file, Diagnostics &diagnostics) {
  auto refuse = [&](const std::string &why) {
    diagnostics.report({.file = file.str(), .message = "the kernel container is " + why});
    return std::nullopt;
  };
  Header header{};
  if (bytes.take_front(sizeof header.magic) != Container::magic.take_front(bytes.size()))
    return refuse("damaged: it does not start as one should");
  if (bytes.size() < sizeof header)
    return refuse("truncated within its header");
  std::memcpy(&header, bytes.data(), sizeof header);
  bool isNewer = header.version > Container::version;
  std::string newer = "version " + std::to_string(header.version) + ", and this release of krn reads up to version " +
                      std::to_string(Container::version);
  if (header.headerHash != hashOf(header))
    return refuse(isNewer ? "newer or damaged: it claims " + newer : "damaged: its header fails its checksum");
  if (isNewer)
    return refuse("newer: it has " + newer);

  StringRef body = bytes.drop_front(sizeof header).take_front(header.bodyBytes);
  if (body.size() < header.bodyBytes)
    return refuse("truncated: " + std::to_string(header.bodyBytes - body.size()) + " bytes are missing");
  if (hash<16>(body) != header.bodyHash)
    return refuse("damaged: its contents fail their checksum");
  Container container;
  if (!readEntries(body, header.entryCount, container))
    return refuse("damaged: its entries are malformed");
  bytes = bytes.drop_front(sizeof header + body.size());
  return container;
}

} // namespace krn::aot
