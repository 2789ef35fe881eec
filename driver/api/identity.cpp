// Hashes names, and reads the build id that the linker left in this library.
#include "driver/api/identity.h"

#include <llvm/Support/BLAKE3.h>

#include <link.h>

// The linker puts this at the start of each library.
extern "C" __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;

namespace krn::driver::api {

Uuid uuidOf(std::string_view text) {
  llvm::BLAKE3 hasher;
  hasher.update(llvm::StringRef(text));
  return hasher.final<sizeof(Uuid)>();
}

std::string_view buildId() {
  const char *base = reinterpret_cast<const char *>(&__ehdr_start);
  const auto *segments = reinterpret_cast<const ElfW(Phdr) *>(base + __ehdr_start.e_phoff);
  for (const ElfW(Phdr) & segment : llvm::ArrayRef<ElfW(Phdr)>(segments, __ehdr_start.e_phnum)) {
    const auto padded = [&](size_t bytes) { return (bytes + segment.p_align - 1) / segment.p_align * segment.p_align; };
    for (size_t offset = 0; segment.p_type == PT_NOTE && offset < segment.p_memsz;) {
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(base + segment.p_vaddr + offset);
      offset += padded(sizeof *note + note->n_namesz);
      if (note->n_type == NT_GNU_BUILD_ID)
        return {base + segment.p_vaddr + offset, note->n_descsz};
      offset += padded(note->n_descsz);
    }
  }
  return {};
}

} // namespace krn::driver::api
