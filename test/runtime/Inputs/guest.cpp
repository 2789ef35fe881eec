// A host with awkward macros, which uses the library before main and after it, and watches what it changes.

#define Dimensions 3
#define assertion(condition) static_assert(condition)
#define Status int
#define Bool int
#define None 0L
#define Always 2
#define Success 0
#define check(condition) condition

#include <krn/krn.h>

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <set>

static std::set<std::string> processState() {
  std::set<std::string> state;
  for (char **variable = environ; *variable; ++variable)
    state.insert(*variable);
  for (int signal : {SIGINT, SIGTERM, SIGSEGV, SIGFPE, SIGBUS, SIGABRT, SIGPIPE}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    state.insert(std::to_string(signal) + ": " + std::to_string(reinterpret_cast<uintptr_t>(action.sa_handler)));
  }
  return state;
}

struct Guest {
  Guest() { run("before main", "x[i] = 1 + sin(0.0f * i)"); }
  ~Guest() { run("after main", "x[i] = 3 * cos(0.0f * i)"); }

  void run(const char *when, const char *body) const {
    auto x = queue.shared<float>(100'000);
    queue.forEach(x.size(), body, {{"x", x}}).wait();
    std::printf("%s: %g\n", when, x[x.size() - 1]);
  }

  krn::Queue queue;
};

static const std::set<std::string> before = processState();
static const Guest guest;

int main() {
  guest.run("in main", "x[i] = 2");
  try {
    guest.run("never", "x[i] = y");
  } catch (const krn::CompileError &error) {
    std::printf("caught: line %u\n", error.messages().at(0).line);
  }
  std::puts(processState() == before ? "nothing has changed" : "the environment or a signal handler has changed");
}
