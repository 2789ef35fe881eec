// One lock for the library: each DelayFork shares it, and fork() takes it whole.
#include "support/fork.h"

#include <pthread.h>

namespace krn {
namespace {

// Threads that compile without a pause would starve fork() of a lock that preferred its readers.
constexpr pthread_rwlock_t OpenGate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

pthread_rwlock_t gate = OpenGate;
thread_local unsigned depth = 0;
thread_local unsigned handlersWaiting = 0; // The handlers may be registered more than once, but act only once.
uint32_t forks = 0;

void beforeFork() {
  if (handlersWaiting++ != 0)
    return;
  if (depth != 0) // A callback of the host's forks, inside one of our scopes.
    pthread_rwlock_unlock(&gate);
  pthread_rwlock_wrlock(&gate);
}

void inParent() {
  if (--handlersWaiting != 0)
    return;
  pthread_rwlock_unlock(&gate);
  if (depth != 0)
    pthread_rwlock_rdlock(&gate);
}

void inChild() {
  if (--handlersWaiting != 0)
    return;
  ++forks;
  pthread_rwlock_unlock(&gate); // For ThreadSanitizer alone: the lock still counts the parent's waiting threads.
  gate = OpenGate;
  if (depth != 0)
    pthread_rwlock_rdlock(&gate);
}

} // namespace

void watchForks() {
  static std::once_flag once;
  std::call_once(once, watchForksFirst);
}

void watchForksFirst() { pthread_atfork(beforeFork, inParent, inChild); }

uint32_t forkCount() { return forks; }

void DelayFork::enter() {
  if (depth++ == 0)
    pthread_rwlock_rdlock(&gate);
}

void DelayFork::leave() {
  if (--depth == 0)
    pthread_rwlock_unlock(&gate);
}

} // namespace krn
