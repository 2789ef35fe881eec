// Reads GNU build ids from the notes of loaded objects, which stay true if a file is replaced while we run.

#include "support/build_id.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <link.h>

#include <algorithm>
#include <span>

namespace krn {
namespace {

using Object = dl_phdr_info;

std::span<const ElfW(Phdr)> segments(const Object &object) { return {object.dlpi_phdr, object.dlpi_phnum}; }

std::string buildIdOf(const Object &object) {
  for (const auto &segment : segments(object)) {
    if (segment.p_type != PT_NOTE)
      continue;
    const char *start = reinterpret_cast<const char *>(object.dlpi_addr + segment.p_vaddr);
    uint64_t align = std::max<uint64_t>(4, segment.p_align);
    for (uint64_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto &note = *reinterpret_cast<const ElfW(Nhdr) *>(start + at);
      uint64_t contents = llvm::alignTo(at + sizeof(note) + note.n_namesz, align);
      if (note.n_type == NT_GNU_BUILD_ID)
        return llvm::toHex(llvm::StringRef(start + contents, note.n_descsz));
      at = llvm::alignTo(contents + note.n_descsz, align);
    }
  }
  return {};
}

std::string firstBuildId(llvm::function_ref<bool(const Object &)> isWanted) {
  struct Search {
    llvm::function_ref<bool(const Object &)> isWanted;
    std::string id;
  } search{isWanted, {}};
  dl_iterate_phdr(
      [](Object *object, size_t, void *data) {
        auto &search = *static_cast<Search *>(data);
        if (!search.isWanted(*object))
          return 0;
        search.id = buildIdOf(*object);
        return 1;
      },
      &search);
  return search.id;
}

} // namespace

bool holdsThisCode(const Object &object) {
  return std::ranges::any_of(segments(object), [&](const auto &segment) {
    return reinterpret_cast<uintptr_t>(&holdsThisCode) - (object.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
  });
}

std::string libraryBuildId(std::string_view prefix) {
  return firstBuildId([&](const Object &object) {
    std::string_view path = object.dlpi_name;
    return path.substr(path.rfind('/') + 1).starts_with(prefix);
  });
}

const std::string &ownBuildId() {
  static const auto &id = *new std::string(firstBuildId(holdsThisCode));
  return id;
}

const std::string &compilerBuildId() {
  static const auto &id = *new std::string(ownBuildId() + libraryBuildId("libLLVM-") + libraryBuildId("libLLVM.") +
                                           libraryBuildId("libLLVMSPIRVLib"));
  return id;
}

} // namespace krn
