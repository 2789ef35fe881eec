// Nobody joins the thread: exit() waits for a compilation that has begun, and keeps the next from beginning.

#include "runtime/launch/background.h"

#include "support/exit.h"
#include "support/signals.h"

#include <deque>
#include <system_error>
#include <thread>
#include <utility>

namespace krn::runtime {
namespace {

ForkSafeMutex mutex;

/// The first job stays in the list while it runs, so there is a thread exactly when the list is not empty.
std::deque<std::function<void()>> &jobs() {
  static auto &perProcess = *new PerProcess<std::deque<std::function<void()>>>;
  return *perProcess;
}

/// Returns whether there is another.
bool runFirstJob() {
  const Compiling compiling;
  std::unique_lock lock(mutex);
  std::function<void()> job = std::move(jobs().front());
  lock.unlock();
  std::exchange(job, nullptr)();
  lock.lock();
  jobs().pop_front();
  return !jobs().empty();
}

void serve() {
  try {
    while (runFirstJob()) {
    }
  } catch (const std::runtime_error &) {
    // The process is exiting, and nobody needs the rest.
  }
}

} // namespace

void runInBackground(std::function<void()> job) {
  std::unique_lock lock(mutex);
  jobs().push_back(std::move(job));
  if (jobs().size() > 1)
    return;
  try {
    const SignalsBlocked blocked;
    std::thread(serve).detach();
  } catch (const std::system_error &) { // The process may have no more threads.
    lock.unlock();
    serve();
  }
}

} // namespace krn::runtime
