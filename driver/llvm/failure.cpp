// LLVM has one handler of fatal errors for the whole process. Ours throws, but only on a thread that runs our work.
#include "driver/llvm/failure.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/raw_ostream.h>

#include <mutex>
#include <tuple>

namespace krn::driver {
namespace {

thread_local bool isGenerating = false;

void handle(void * /*data*/, const char *reason, bool /*wantsCrashReport*/) {
  if (isGenerating)
    throw LlvmFailure("LLVM cannot generate the code: " + llvm::StringRef(reason).split('\n').first.str());
  llvm::errs() << "LLVM ERROR: " << reason << '\n'; // The host's own use of LLVM ends as it would with no handler.
}

} // namespace

std::string Workspace::generate(llvm::function_ref<std::string()> generator) {
  static std::once_flag once;
  std::call_once(once, [] { llvm::install_fatal_error_handler(handle); });
  const void *trace = llvm::SavePrettyStackState();
  isGenerating = true;
  const auto leave = llvm::make_scope_exit([] { isGenerating = false; });
  try {
    return generator();
  } catch (const LlvmFailure &) {
    llvm::RestorePrettyStackState(trace);
    std::ignore = module.release();
    std::ignore = context.release();
    throw;
  }
}

} // namespace krn::driver
