// Assembles PTX, and guards against a fault of the assembler.
//
// A warp whose threads have parted meets again through one of a dozen convergence registers. The assembler of CUDA 13.0
// spills these when a kernel needs more. Part of a warp can then pass the meeting point alone, into code that takes the
// warp to be whole: a group's barrier opens early. Unoptimised code assumes no such thing, so a kernel that spills is
// assembled again without optimisation. RandomKernels.WarpsMeetAgain exposes the fault.
#include "driver/cuda/assembler.h"

#include "driver/error.h"
#include "support/exit.h"
#include "support/signals.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Endian.h>

#include <system_error>
#include <thread>

namespace krn::driver::cuda {
namespace {

constexpr uintptr_t Unoptimised = 0, FullyOptimised = 4;

std::string assembleAt(uintptr_t level, const std::string &ptx) {
  char log[4096] = "";
  JitOption options[] = {JitOption::ErrorLogBuffer, JitOption::ErrorLogBufferSize, JitOption::OptimisationLevel};
  void *values[] = {log, reinterpret_cast<void *>(sizeof log - 1), reinterpret_cast<void *>(level)};
  LinkHandle link = nullptr;
  api().createLink(std::size(options), options, values, &link);
  auto destroy = llvm::make_scope_exit([&] { api().destroyLink.unchecked(link); });
  check(api().addToLink.unchecked(link, JitInputPtx, ptx.c_str(), ptx.size() + 1, "kernel", 0, nullptr, nullptr),
        api().addToLink.symbol, log);
  void *cubin = nullptr;
  size_t size = 0;
  check(api().completeLink.unchecked(link, &cubin, &size), api().completeLink.symbol, log);
  return {static_cast<const char *>(cubin), size};
}

template <typename T>
T readable(llvm::Expected<T> part) {
  if (!part)
    throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
                "cannot read what NVIDIA's assembler wrote: " + llvm::toString(part.takeError()));
  return std::move(*part);
}

/// Only the entry counts, since the functions that it calls save such registers as a matter of course.
bool spillsConvergence(llvm::StringRef cubin, const std::string &entry) {
  // The instruction that reloads one is `BMOV Bn, Rm`. Its encoding is the same from sm_75 to sm_120.
  constexpr unsigned InstructionBytes = 16, OpcodeMask = 0xFFF, Reload = 0x356;
  auto object = readable(llvm::object::ObjectFile::createELFObjectFile({cubin, "cubin"}));
  for (const llvm::object::SectionRef &section : object->sections()) {
    if (readable(section.getName()) != ".text." + entry)
      continue;
    llvm::StringRef code = readable(section.getContents());
    for (size_t at = 0; at + InstructionBytes <= code.size(); at += InstructionBytes)
      if ((llvm::support::endian::read16le(code.data() + at) & OpcodeMask) == Reload)
        return true;
  }
  return false;
}

} // namespace

std::string assemble(ContextHandle context, const std::string &ptx, const std::string &entry) {
  Current current(context);
  std::string cubin = assembleAt(FullyOptimised, ptx);
  return spillsConvergence(cubin, entry) ? assembleAt(Unoptimised, ptx) : cubin;
}

void preloadAssembler(ContextHandle context) {
  auto assembleNothing = [context] {
    try {
      const LoadingDrivers loading;
      const Current current(context);
      assembleAt(FullyOptimised, ".version 7.1\n.target sm_70\n.address_size 64\n.visible .entry nothing() { ret; }\n");
    } catch (const std::exception &) { // The first real kernel will meet the same failure, and report it.
    }
  };
  try {
    const SignalsBlocked blocked;
    std::thread(assembleNothing).detach();
  } catch (const std::system_error &) { // The process may have no more threads.
  }
}

bool isCubin(std::string_view code) { return code.starts_with("\177ELF"); }

} // namespace krn::driver::cuda
