#include "crash.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace krn::tool {

// Not on the heap, which the kernel may have overwritten.
static char explanation[1024], handlerStack[1 << 16];
static size_t explanationBytes;

static void explain(int /*signal*/) {
  static std::atomic_flag isExplained;
  while (isExplained.test_and_set()) // several threads may crash at once
    pause();
  [[maybe_unused]] ssize_t written = write(STDERR_FILENO, explanation, explanationBytes);
  _exit(1);
}

void explainCrashes(const std::string &message) {
  explanationBytes = message.copy(explanation, sizeof explanation);
  const stack_t stack{.ss_sp = handlerStack, .ss_size = sizeof handlerStack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = explain;
  action.sa_flags = SA_ONSTACK;
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    sigaction(signal, &action, nullptr);
}

} // namespace krn::tool
