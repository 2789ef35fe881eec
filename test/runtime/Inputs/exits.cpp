// Children of this program call exit() while another of their threads compiles and launches, each a little later.

#include <krn/krn.h>

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

static void launch(int value) {
  std::vector<int> x(1);
  krn::Queue(krn::Device::host()).forEach(1, "x[i] = " + std::to_string(value), {{"x", x}}).wait();
  if (x[0] != value)
    std::abort();
}

/// Built before krn is first used, so destroyed after whatever that use builds.
static struct LateUser {
  ~LateUser() {
    if (isWanted)
      std::thread(launch, -1).join();
  }
  bool isWanted = false;
} lateUser;

[[noreturn]] static void child(int index) {
  alarm(60);
  lateUser.isWanted = index % 4 == 0;
  if (index % 2 != 0)
    krn::Device::host();
  std::thread([index] {
    for (int value = 0;; value += index % 3 != 0) // The same value compiles nothing after the first few launches.
      launch(value);
  }).detach();
  auto exitSoon = [index] {
    usleep(2500 * index);
    std::exit(0);
  };
  if (index % 2 == 0)
    exitSoon();
  std::thread(exitSoon).join(); // a thread that krn has never seen
  std::abort();
}

int main(int, char **arguments) {
  const int count = std::stoi(arguments[1]);
  int failed = 0;
  for (int index = 0; index < count; ++index) {
    int status = 0;
    if (pid_t process = fork())
      waitpid(process, &status, 0);
    else
      child(index);
    if (status != 0)
      ++failed, std::fprintf(stderr, "child %d ended with status %#x\n", index, status);
  }
  std::printf("%d of %d exits went wrong\n", failed, count);
}
