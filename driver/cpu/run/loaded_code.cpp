// Links a kernel's object file with RuntimeDyld.
#include "driver/cpu/run/loaded_code.h"

#include "driver/builtins/math_library.h"

#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Alignment.h>
#include <llvm/Support/Memory.h>

#include <dlfcn.h>

#include <cstring>

namespace krn::driver::cpu {
namespace {

constexpr uint64_t LargestPage = 64 << 10;

[[noreturn]] void refuse(const std::string &reason) {
  throw Error(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "cannot load a kernel's native code: " + reason);
}

/// Puts code in the first half of one mapping and data in the second, so that each is within reach of the other.
class Sections final : public llvm::RuntimeDyld::MemoryManager {
public:
  explicit Sections(const Pages &pages) : code_(pages.data()), data_(code_ + pages.size() / 2) {}

  uint8_t *allocateCodeSection(uintptr_t size, unsigned align, unsigned, llvm::StringRef) override {
    return take(code_, size, align);
  }
  uint8_t *allocateDataSection(uintptr_t size, unsigned align, unsigned, llvm::StringRef, bool) override {
    return take(data_, size, align);
  }
  void registerEHFrames(uint8_t *, uint64_t, size_t) override {}
  void deregisterEHFrames() override {}
  bool finalizeMemory(std::string *) override { return false; }

  const std::byte *codeEnd() const { return code_; }

private:
  static uint8_t *take(std::byte *&next, uint64_t size, unsigned align) {
    const uintptr_t start = llvm::alignTo(reinterpret_cast<uintptr_t>(next), std::max(align, 64U));
    next = reinterpret_cast<std::byte *>(start + size);
    return reinterpret_cast<uint8_t *>(start);
  }

  std::byte *code_, *data_;
};

/// Finds the math library's functions, and those of the C library that LLVM calls by itself, such as memcpy.
class Symbols final : public llvm::LegacyJITSymbolResolver {
public:
  llvm::JITSymbol findSymbolInLogicalDylib(const std::string &) override { return nullptr; }
  llvm::JITSymbol findSymbol(const std::string &name) override {
    void *address = mathAddress(name);
    if (!address)
      address = dlsym(RTLD_DEFAULT, name.c_str());
    if (!address) {
      missing = name;
      address = this; // RuntimeDyld ends the process if a symbol has no address.
    }
    return {reinterpret_cast<uintptr_t>(address), llvm::JITSymbolFlags::Exported};
  }

  std::string missing;
};

/// Enough for all sections, and for the stubs and table entries that their relocations may need.
uint64_t roomFor(const llvm::object::ObjectFile &file) {
  uint64_t bytes = 2 * file.getData().size();
  for (const llvm::object::SectionRef &section : file.sections())
    bytes += section.getSize() + llvm::MaybeAlign(section.getAlignment()).valueOrOne().value() + 256;
  return llvm::alignTo(bytes, LargestPage);
}

} // namespace

LoadedCode::LoadedCode(const std::string &object) {
  auto file = llvm::object::ObjectFile::createELFObjectFile(llvm::MemoryBufferRef(object, "kernel"));
  if (!file)
    refuse(llvm::toString(file.takeError()));
  pages_ = Pages(2 * roomFor(**file));

  Sections sections(pages_);
  Symbols symbols;
  llvm::RuntimeDyld linker(sections, symbols);
  if (linker.loadObject(**file))
    linker.resolveRelocations();
  if (linker.hasError())
    refuse(linker.getErrorString().str());
  if (!symbols.missing.empty())
    refuse("it needs the function " + symbols.missing + ", which this system lacks");
  if (mprotect(pages_.data(), pages_.size() / 2, PROT_READ | PROT_EXEC) != 0)
    refuse("this process may not make memory executable");
  llvm::sys::Memory::InvalidateInstructionCache(pages_.data(), sections.codeEnd() - pages_.data());

  auto find = [&](const char *name) {
    void *address = linker.getSymbolLocalAddress(name);
    if (!address)
      refuse(std::string("it has no ") + name);
    return address;
  };
  entry_ = reinterpret_cast<Entry>(find(EntrySymbol));
  std::memcpy(&layout_, find(LayoutSymbol), sizeof(layout_));
  report_ = static_cast<const char *>(find(ReportSymbol));
  if (const auto *turned = static_cast<const char *>(linker.getSymbolLocalAddress(TurnedSymbol)))
    turned_ = {turned, *static_cast<const uint64_t *>(find(TurnedBytesSymbol))};
}

} // namespace krn::driver::cpu
