// Links a kernel with its target's library.
#include "driver/builtins/library.h"

#include "driver/builtins/call.h"
#include "driver/error.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

[[noreturn]] void fail(const Twine &message) { throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, message.str()); }

} // namespace

void linkLibrary(Module &module, Target target) {
  auto isWanted = [](const Function &function) { return function.getName().find(LibraryPrefix) == 0; };
  if (none_of(module, isWanted))
    return;
  StringRef bitcode = target == Target::Cpu ? CpuBitcode : CudaBitcode;
  auto library = getLazyBitcodeModule(MemoryBufferRef(bitcode, "library"), module.getContext());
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
