// Writing needs five sections and no relocations, so it is done by hand; reading what linkers make of it uses LLVM.
#include "compiler/object_file.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>

#include <cstring>

namespace krn::compiler {
namespace {

using namespace llvm::ELF;
using llvm::StringRef;

constexpr StringRef sectionName = ".krn";

#if defined(__x86_64__)
constexpr uint16_t hostMachine = EM_X86_64;
#elif defined(__aarch64__)
constexpr uint16_t hostMachine = EM_AARCH64;
#else
#error "krn writes objects for x86-64 and AArch64"
#endif

template <typename T>
StringRef bytesOf(const T &records) {
  return {reinterpret_cast<const char *>(&records), sizeof records};
}

bool opensWith(StringRef bytes, StringRef magic) { return bytes.take_front(magic.size()) == magic; }
bool isElf(StringRef bytes) { return opensWith(bytes, ElfMagic); }
bool isArchive(StringRef bytes) { return opensWith(bytes, "!<arch>\n") || opensWith(bytes, "!<thin>\n"); }
/// The rest of the magic is there to be spoilt by a transfer as text, and reported as damage.
bool isContainer(StringRef bytes) { return opensWith(bytes, Container::magic.take_front(4)); }

class Reader {
public:
  explicit Reader(Diagnostics &diagnostics) : diagnostics_(diagnostics) {}

  void read(StringRef bytes, const std::string &file, bool isMember = false) {
    if (isContainer(bytes))
      readSection(bytes, file);
    else if (isElf(bytes))
      check(readElf(bytes, file), file);
    else if (isArchive(bytes) && !isMember)
      check(readArchive(bytes, file), file);
  }

  std::vector<Container> containers;

private:
  void check(llvm::Error error, const std::string &file) {
    if (error)
      diagnostics_.report({.file = file, .message = "the file is truncated or damaged: " + toString(std::move(error))});
  }

  /// A linker lays the containers of its inputs end to end, perhaps with zeros between.
  void readSection(StringRef bytes, const std::string &file) {
    for (; !bytes.empty(); bytes = bytes.ltrim('\0')) {
      std::optional<Container> container = takeContainer(bytes, file, diagnostics_);
      if (!container)
        return;
      containers.push_back(std::move(*container));
    }
  }

  llvm::Error readElf(StringRef bytes, const std::string &file) {
    // LLVM wants it aligned, which a member of an archive need not be.
    auto aligned = llvm::MemoryBuffer::getMemBufferCopy(bytes, file);
    auto object = llvm::object::ObjectFile::createELFObjectFile(*aligned);
    if (!object)
      return object.takeError();
    for (llvm::object::SectionRef section : (*object)->sections()) {
      llvm::Expected<StringRef> name = section.getName();
      if (!name)
        return name.takeError();
      if (*name != sectionName)
        continue;
      llvm::Expected<StringRef> contents = section.getContents();
      if (!contents)
        return contents.takeError();
      readSection(*contents, file);
    }
    return llvm::Error::success();
  }

  llvm::Error readArchive(StringRef bytes, const std::string &file) {
    auto archive = llvm::object::Archive::create({bytes, file});
    if (!archive)
      return archive.takeError();
    llvm::Error error = llvm::Error::success();
    for (const llvm::object::Archive::Child &child : (*archive)->children(error)) {
      llvm::Expected<llvm::MemoryBufferRef> member = child.getMemoryBufferRef();
      if (!member)
        return llvm::joinErrors(std::move(error), member.takeError());
      // LLVM 15 believes a member's size even when the archive ends sooner (test/aot/objects.test).
      if (!(*archive)->isThin() && (member->getBufferStart() > bytes.end() ||
                                    member->getBufferSize() > size_t(bytes.end() - member->getBufferStart())))
        return llvm::joinErrors(std::move(error),
                                llvm::createStringError(std::errc::io_error, "a member runs past the archive's end"));
      read(member->getBuffer(), file + '(' + member->getBufferIdentifier().str() + ')', true);
    }
    return error;
  }

  Diagnostics &diagnostics_;
};

} // namespace

std::string writeObjectFile(const Container &container) {
  enum : uint16_t { Kernels = 1, StackNote, Symbols, Strings, SectionCount };
  std::string contents = writeContainer(container), strings(1, '\0'), file(sizeof(Elf64_Ehdr), '\0');
  auto addString = [&](StringRef text) {
    strings.append(text.data(), text.size()).push_back('\0');
    return Elf64_Word(strings.size() - text.size() - 1);
  };
  auto append = [&](StringRef bytes) {
    file.resize(llvm::alignTo(file.size(), Container::alignment));
    file.append(bytes.data(), bytes.size());
    return file.size() - bytes.size();
  };

  constexpr uint8_t globalObject = STB_GLOBAL << 4 | STT_OBJECT;
  Elf64_Sym symbols[] = {
      {},
      {addString(beginSymbol(container.name)), globalObject, STV_DEFAULT, Kernels, 0, contents.size()},
      {addString(endSymbol(container.name)), globalObject, STV_DEFAULT, Kernels, contents.size(), 0}};
  Elf64_Shdr sections[SectionCount] = {
      {},
      {.sh_name = addString(sectionName), .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_GNU_RETAIN},
      {.sh_name = addString(".note.GNU-stack"), .sh_type = SHT_PROGBITS}, // Or the stack would be made executable.
      {.sh_name = addString(".symtab"), .sh_type = SHT_SYMTAB, .sh_link = Strings, .sh_info = 1},
      {.sh_name = addString(".strtab"), .sh_type = SHT_STRTAB}};
  sections[Symbols].sh_entsize = sizeof(Elf64_Sym);
  const StringRef bodies[SectionCount] = {"", contents, "", bytesOf(symbols), strings};
  for (unsigned index = Kernels; index < SectionCount; ++index) {
    sections[index].sh_offset = append(bodies[index]);
    sections[index].sh_size = bodies[index].size();
    sections[index].sh_addralign = index == Kernels || index == Symbols ? Container::alignment : 1;
  }

  Elf64_Ehdr header{.e_ident = {0x7F, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT, ELFOSABI_GNU},
                    .e_type = ET_REL,
                    .e_machine = hostMachine,
                    .e_version = EV_CURRENT,
                    .e_shoff = append(bytesOf(sections)),
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_shentsize = sizeof(Elf64_Shdr),
                    .e_shnum = SectionCount,
                    .e_shstrndx = Strings};
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

bool isSpirv(StringRef bytes) { return opensWith(bytes, "\x03\x02\x23\x07") || opensWith(bytes, "\x07\x23\x02\x03"); }

bool mayHoldContainers(StringRef bytes) { return isContainer(bytes) || isElf(bytes) || isArchive(bytes); }

std::vector<Container> readContainers(StringRef bytes, StringRef file, Diagnostics &diagnostics) {
  unsigned errors = diagnostics.errorCount();
  Reader reader(diagnostics);
  reader.read(bytes, file.str());
  if (diagnostics.errorCount() != errors)
    return {};
  if (reader.containers.empty())
    diagnostics.report({.file = file.str(),
                        .message = mayHoldContainers(bytes)
                                       ? "the file has no kernels in it"
                                       : "the file has no kernels in it: it is not an object, a library or a program"});
  return std::move(reader.containers);
}

} // namespace krn::compiler
