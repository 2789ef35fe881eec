// exit() runs its handlers from the latest to the earliest, and then the finalisers of libraries, each before those of
// the libraries that it needs. Our handler is registered as we are loaded, so it comes after the host's later static
// objects, which may still use us, and before those that LLVM built when it was loaded.
//
// That leaves the static objects that we, LLVM and the translator build on first use. Their destructors would be
// registered in the middle of a compilation, after any handler of ours, so we keep them from being registered at all.
#include "support/exit.h"

#include "support/build_id.h"

#include <llvm/ADT/StringRef.h>

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <thread>

namespace krn {
namespace {

using namespace std::chrono_literals;

constexpr auto LongestCall = 100ms; ///< A call that takes longer is past the loader, in a kernel or a wait.
constexpr auto LongestExit = 3s;    ///< An exit that takes longer is probably waiting for the thread that we stopped.

struct Scopes {
  std::atomic<int> threadsInside = 0;
  std::atomic<bool> isClosed = false;
};
Scopes compilations, calls;
std::atomic<bool> isLoaderGone = false;
thread_local unsigned compilationDepth = 0, callDepth = 0;
thread_local bool isExiting = false;

bool tryToEnter(Scopes &scopes) {
  ++scopes.threadsInside;
  if (!scopes.isClosed || isExiting)
    return true;
  --scopes.threadsInside;
  return false;
}

void close(Scopes &scopes, unsigned ownDepth, std::chrono::nanoseconds patience) {
  isExiting = true;
  scopes.isClosed = true;
  for (; scopes.threadsInside > int(ownDepth != 0) && patience > 0ms; patience -= 1ms)
    std::this_thread::sleep_for(1ms);
}

[[noreturn]] void sleepForEver() {
  for (;;)
    pause();
}

void endCompilations() { close(compilations, compilationDepth, std::chrono::nanoseconds::max()); }

[[gnu::destructor]] void endCalls() {
  endCompilations();
  close(calls, callDepth, LongestCall);
  isLoaderGone = true;
}

std::mutex loading;

[[gnu::constructor]] void registerHandlers() {
  // exit() destroys the calling thread's own objects before it runs any handler.
  thread_local struct AwaitsLoading {
    ~AwaitsLoading() {
      const DelayFork delayFork;
      const std::lock_guard lock(loading);
    }
  } awaitsLoading;
  std::atexit(endCalls); // If we were opened with dlopen, the loader's static objects go right after this.
  pthread_atfork(nullptr, nullptr, [] {
    compilations.threadsInside = compilationDepth != 0;
    calls.threadsInside = callDepth != 0;
  });
}

using RegisterDestructor = int(void (*destructor)(void *), void *object, void *library);
RegisterDestructor *registerDestructor = nullptr;

int registerUnlessCompiling(void (*destructor)(void *), void *object, void *library) {
  return compilationDepth != 0 ? 0 : registerDestructor(destructor, object, library);
}

/// Points the library's import of __cxa_atexit, through which C++ registers destructors, at the function above.
void redirectDestructors(const dl_phdr_info &library) {
  const ElfW(Dyn) *entry = nullptr;
  uintptr_t readOnlyBegin = 0, readOnlyEnd = 0, pageMask = -uintptr_t(getpagesize());
  for (const auto &segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    const uintptr_t address = library.dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC)
      entry = reinterpret_cast<const ElfW(Dyn) *>(address);
    else if (segment.p_type == PT_GNU_RELRO)
      readOnlyBegin = address & pageMask, readOnlyEnd = (address + segment.p_memsz) & pageMask;
  }
  uintptr_t tables[DT_NUM] = {};
  for (; entry && entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag < DT_NUM)
      tables[entry->d_tag] = entry->d_un.d_ptr;
  const auto *symbols = reinterpret_cast<const ElfW(Sym) *>(tables[DT_SYMTAB]);
  const auto *names = reinterpret_cast<const char *>(tables[DT_STRTAB]);
  for (const auto &import :
       std::span(reinterpret_cast<const ElfW(Rela) *>(tables[DT_JMPREL]), tables[DT_PLTRELSZ] / sizeof(ElfW(Rela)))) {
    if (llvm::StringRef(names + symbols[ELF64_R_SYM(import.r_info)].st_name) != "__cxa_atexit")
      continue;
    const uintptr_t slot = library.dlpi_addr + import.r_offset;
    auto *page = reinterpret_cast<void *>(slot & pageMask);
    if (mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
      return;
    *reinterpret_cast<RegisterDestructor **>(slot) = registerUnlessCompiling;
    if (slot >= readOnlyBegin && slot < readOnlyEnd)
      mprotect(page, 1, PROT_READ);
  }
}

void keepStaticsOfCompilers() {
  registerDestructor = reinterpret_cast<RegisterDestructor *>(dlsym(RTLD_DEFAULT, "__cxa_atexit"));
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *) {
        if (registerDestructor && (llvm::StringRef(library->dlpi_name).contains("/libLLVM") || holdsThisCode(*library)))
          redirectDestructors(*library);
        return 0;
      },
      nullptr);
}

void enterCompilation() {
  if (compilationDepth == 0 && !tryToEnter(compilations)) {
    std::this_thread::sleep_for(LongestExit);
    if (calls.isClosed)
      sleepForEver();
    throw std::runtime_error("krn cannot compile, because the process is exiting");
  }
  ++compilationDepth;
  DelayFork::enter();
  static std::once_flag once;
  std::call_once(once, keepStaticsOfCompilers);
}

void leaveCompilation() {
  DelayFork::leave();
  if (--compilationDepth == 0)
    --compilations.threadsInside;
}

constexpr Compiling::Gate OwnGate{enterCompilation, leaveCompilation};
std::atomic<const Compiling::Gate *> currentGate = &OwnGate;

} // namespace

Compiling::Compiling() : gate_(*currentGate) {
  gate_.enter();
  DelayFork::enter(); // The gate may be another library's, and delay fork() only there.
}
Compiling::~Compiling() {
  DelayFork::leave();
  gate_.leave();
}
const Compiling::Gate &Compiling::ownGate() { return OwnGate; }
void Compiling::useGate(const Gate &gate) { currentGate = &gate; }
void Compiling::precedeLoadedLibraries() {
  if (registerDestructor) // std::atexit would be ignored, as we are compiling.
    registerDestructor([](void *) { endCompilations(); }, nullptr, nullptr);
}

LoadingDrivers::LoadingDrivers() : lock_(loading) {}

CallingLoader::CallingLoader() {
  if (callDepth == 0 ? !tryToEnter(calls) : isLoaderGone && !isExiting)
    sleepForEver();
  ++callDepth;
}

bool CallingLoader::isPossible() { return !isLoaderGone; }

CallingLoader::~CallingLoader() {
  if (--callDepth == 0)
    --calls.threadsInside;
}

} // namespace krn
