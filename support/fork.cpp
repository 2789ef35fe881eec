// One lock for the library: each DelayFork shares it, and fork() takes it whole.
#include "support/fork.h"

#include <pthread.h>

namespace krn {
namespace {

// Threads that compile without a pause would starve fork() of a lock that preferred its readers.
constexpr pthread_rwlock_t OpenGate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

pthread_rwlock_t gate = OpenGate;
thread_local unsigned depth = 0;
uint32_t forks = 0;

void beforeFork() {
  if (depth != 0) // A callback of the host's forks, inside one of our scopes.
    pthread_rwlock_unlock(&gate);
  pthread_rwlock_wrlock(&gate);
}

void inParent() {
  pthread_rwlock_unlock(&gate);
  if (depth != 0)
    pthread_rwlock_rdlock(&gate);
}

void inChild() {
  ++forks;
  pthread_rwlock_unlock(&gate); // For ThreadSanitizer alone: the lock still counts the parent's waiting threads.
  gate = OpenGate;
  if (depth != 0)
    pthread_rwlock_rdlock(&gate);
}

} // namespace

void watchForks() {
  static std::once_flag once;
  std::call_once(once, [] { pthread_atfork(beforeFork, inParent, inChild); });
}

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
