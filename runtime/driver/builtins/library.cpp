// Embeds each target's library, and links from it.
#include "driver/builtins/library.h"

#include "driver/builtins/call.h"
#include "driver/error.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#define KRN_EMBED(symbol, file)                                                                                        \
  asm(".pushsection .rodata\n.balign 16\n" #symbol ":\n.incbin \"" KRN_LIBRARY_FOLDER "/" file "\"\n" #symbol          \
      "End:\n.popsection");                                                                                            \
  extern "C" __attribute__((visibility("hidden"))) const char symbol[], symbol##End[] // NOLINT(*-macro-parentheses)

KRN_EMBED(krnCpuLibrary, "cpu.bc");
KRN_EMBED(krnCudaLibrary, "cuda.bc");

namespace krn::driver::builtins {

using namespace llvm;

namespace {

StringRef bitcodeFor(Target target) {
  auto between = [](const char *begin, const char *end) { return StringRef(begin, end - begin); };
  return target == Target::Cpu ? between(krnCpuLibrary, krnCpuLibraryEnd) : between(krnCudaLibrary, krnCudaLibraryEnd);
}

[[noreturn]] void fail(const Twine &message) { throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, message.str()); }

} // namespace

void linkLibrary(Module &module, Target target) {
  auto isWanted = [](const Function &function) { return function.getName().find(LibraryPrefix) == 0; };
  if (none_of(module, isWanted))
    return;
  auto library = getLazyBitcodeModule(MemoryBufferRef(bitcodeFor(target), "library"), module.getContext());
  if (!library)
    fail("cannot read the builtin library: " + toString(library.takeError()));
  for (Function &wanted : make_filter_range(module, isWanted)) {
    Function *function = (*library)->getFunction(wanted.getName());
    if (!function || function->getFunctionType() != wanted.getFunctionType())
      fail("the builtin '" + wanted.getName().drop_front(LibraryPrefix.size()) + "' is not supported");
  }
  (*library)->setDataLayout(module.getDataLayout());
  (*library)->setTargetTriple(module.getTargetTriple());
  if (Linker::linkModules(module, std::move(*library), Linker::LinkOnlyNeeded))
    fail("cannot link the builtin library");
}

} // namespace krn::driver::builtins
