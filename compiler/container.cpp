// A header, then entries. The header's own check tells a damaged size or version from a truncated or newer container.
#include "compiler/container.h"

#include "support/fields.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/MathExtras.h>

namespace krn::compiler {
namespace {

using llvm::StringRef;

/// The header is the same in every version: the magic, the version, the number of entries, the size of the body, a
/// hash of the body, and a hash of all that.
constexpr size_t HeaderBytes = 48, BodyHashBytes = 16, HeaderHashBytes = 8;

/// An entry is its kind, the sizes of its label and of its contents, and then those two, each padded with zeros.
enum class EntryKind : uint32_t { Name = 1, Ir, Spirv, Native, Form, Flags };

constexpr llvm::StringLiteral FormNames[] = {"object", "library", "program"};

template <size_t Bytes>
std::string hash(StringRef bytes) {
  return llvm::toStringRef(llvm::BLAKE3::hash<Bytes>(llvm::arrayRefFromStringRef(bytes))).str();
}

size_t paddingAfter(StringRef bytes) { return llvm::alignTo(bytes.size(), Container::alignment) - bytes.size(); }

StringRef takePadded(FieldReader &body, uint64_t size) {
  StringRef bytes = body.raw(size);
  body.raw(paddingAfter(bytes));
  return bytes;
}

bool readEntries(FieldReader body, uint32_t count, Container &container) {
  for (; count > 0 && body.isIntact(); --count) {
    auto kind = EntryKind(body.word());
    uint64_t labelBytes = body.word(), contentBytes = body.number();
    StringRef label = takePadded(body, labelBytes), contents = takePadded(body, contentBytes);
    switch (kind) {
    case EntryKind::Name: container.name = contents; break;
    case EntryKind::Ir: container.ir = contents; break;
    case EntryKind::Spirv: container.spirv = contents; break;
    case EntryKind::Native: container.natives.push_back({label.str(), contents.str()}); break;
    case EntryKind::Form:
      if (const auto *name = llvm::find(FormNames, contents); name != std::end(FormNames))
        container.form = Container::Form(name - FormNames);
      break;
    case EntryKind::Flags: container.flags = contents; break;
    default: break; // Later releases may add kinds that a reader can do without.
    }
  }
  bool hasCode = !container.ir.empty() || (container.form && !container.spirv.empty());
  return body.isFinished() && hasCode && container.spirv.size() % sizeof(uint32_t) == 0;
}

} // namespace

std::string writeContainer(const Container &container) {
  FieldWriter body;
  uint32_t count = 0;
  auto add = [&](EntryKind kind, StringRef label, StringRef contents) {
    body.word(uint32_t(kind)).word(label.size()) << contents.size();
    for (StringRef bytes : {label, contents})
      body.raw(bytes).raw(std::string(paddingAfter(bytes), 0));
    ++count;
  };
  add(EntryKind::Name, "", container.name);
  add(EntryKind::Ir, "", container.ir);
  if (!container.spirv.empty())
    add(EntryKind::Spirv, "", container.spirv);
  for (const Container::Native &native : container.natives)
    add(EntryKind::Native, native.target, native.binary);
  if (container.form)
    add(EntryKind::Form, "", FormNames[int(*container.form)]);
  if (!container.flags.empty())
    add(EntryKind::Flags, "", container.flags);

  FieldWriter header;
  header.raw(Container::magic).word(Container::version).word(count) << body.bytes().size();
  header.raw(hash<BodyHashBytes>(body.bytes()));
  return header.bytes() + hash<HeaderHashBytes>(header.bytes()) + body.bytes();
}

std::optional<Container> takeContainer(StringRef &bytes, StringRef file, Diagnostics &diagnostics) {
  auto refuse = [&](const std::string &why) {
    diagnostics.report({.file = file.str(), .message = "the kernel container is " + why});
    return std::nullopt;
  };
  if (bytes.take_front(Container::magic.size()) != Container::magic.take_front(bytes.size()))
    return refuse("damaged: it does not start as one should");
  if (bytes.size() < HeaderBytes)
    return refuse("truncated within its header");
  FieldReader header(bytes.drop_front(Container::magic.size()));
  uint32_t version = header.word(), entryCount = header.word();
  uint64_t bodyBytes = header.number();
  StringRef bodyHash = header.raw(BodyHashBytes), headerHash = header.raw(HeaderHashBytes);
  bool isNewer = version > Container::version;
  std::string newer = "version " + std::to_string(version) + ", and this release of krn reads up to version " +
                      std::to_string(Container::version);
  if (headerHash != hash<HeaderHashBytes>(bytes.take_front(HeaderBytes - HeaderHashBytes)))
    return refuse(isNewer ? "newer or damaged: it claims " + newer : "damaged: its header fails its checksum");
  if (isNewer)
    return refuse("newer: it has " + newer);

  StringRef body = bytes.drop_front(HeaderBytes).take_front(bodyBytes);
  if (body.size() < bodyBytes)
    return refuse("truncated: " + std::to_string(bodyBytes - body.size()) + " bytes are missing");
  if (hash<BodyHashBytes>(body) != bodyHash)
    return refuse("damaged: its contents fail their checksum");
  Container container;
  if (!readEntries(FieldReader(body), entryCount, container))
    return refuse("damaged: its entries are malformed");
  bytes = bytes.drop_front(HeaderBytes + body.size());
  return container;
}

} // namespace krn::compiler
