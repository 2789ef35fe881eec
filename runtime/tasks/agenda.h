// What stands behind a Scheduler: its unfinished tasks, and the threads that move them on.
#pragma once

#include "support/fork.h"

#include <krn/task.h>

#include <llvm/ADT/STLFunctionalExtras.h>

#include <condition_variable>
#include <deque>
#include <list>
#include <optional>

namespace krn::runtime {

using TaskPointer = std::shared_ptr<TaskState>;

/// Tasks of different agendas wait for each other, so one lock guards them all. It is never held around work or a
/// callback.
class TaskLock : public std::unique_lock<ForkSafeMutex> {
public:
  TaskLock();
};

struct TaskState {
  struct Follower {
    TaskPointer task;
    bool needsSuccess;
  };
  struct Callback {
    Task::Stage stage;
    std::function<void()> function;
  };

  std::shared_ptr<Agenda> agenda;
  std::list<TaskPointer>::iterator place; ///< Among the unfinished tasks of its agenda.
  uint64_t serial = 0;
  std::atomic<Task::Stage> stage = Task::Stage::Waiting;
  unsigned awaited = 0; ///< How many tasks still hold it back.
  bool isManual = false, followsAll = false, isCancelled = false, isOnDevice = false;
  std::vector<Follower> followers;
  std::vector<Callback> callbacks;
  std::exception_ptr failure;

  // Only the thread that runs or settles the task uses these, until it has ended.
  Scheduler::Work work;
  std::optional<Queue> queue; ///< Held here, so that it goes before the last task ends, and never during exit.
  Event event;
  Task::Times times;

  bool hasEnded() const { return stage == Task::Stage::Ended; }
};

/// Every function needs the lock, and those that are given it may let go of it for a while.
class Agenda : public std::enable_shared_from_this<Agenda> {
public:
  struct Settings {
    QueueOptions options;
    bool isHost = false; ///< A command has ended when the call that submits it returns.
    Scheduler::Listener onFailure;
  };

  explicit Agenda(Settings settings) : settings_(std::move(settings)) {}

  void add(TaskLock &lock, const TaskPointer &task, const TaskOptions &options, std::span<const TaskPointer> after);
  void addManual(const TaskPointer &task);
  void end(TaskLock &lock, const TaskPointer &task);

  Task::Stage poll(TaskLock &lock, const TaskState &task);
  void waitFor(TaskLock &lock, const TaskState &task);
  void waitForAll(TaskLock &lock);
  /// Has the agenda's thread look now, rather than after its nap.
  void hurry();
  bool isIdle() const { return unfinished_.empty(); }

  std::exception_ptr unreported; ///< The first failure that no wait has thrown.

private:
  /// What the threads of one process are doing here.
  struct Threads {
    std::condition_variable_any changed, nap;
    unsigned waiters = 0;
    bool hasOwn = false, isRunning = false, isSettling = false;
  };

  void list(const TaskPointer &task);
  void follow(const TaskPointer &task, TaskState &earlier, bool needsSuccess);
  void releaseFollowers(TaskState &task);
  void makeReady(TaskPointer task);

  bool runNext(TaskLock &lock, uint64_t lastSerial);
  void run(TaskLock &lock, const TaskPointer &task);
  bool settleNext(TaskLock &lock);
  std::exception_ptr collect(TaskState &task);
  void helpUntil(TaskLock &lock, uint64_t lastSerial, llvm::function_ref<bool()> isEnough);
  void abandonAfterFork();

  bool hasWork() const { return !ready_.empty() || !submitted_.empty(); }
  void ensureThread();
  void serve();

  const Settings settings_;
  uint64_t nextSerial_ = 0;
  std::list<TaskPointer> unfinished_; // in the order of adding
  std::deque<TaskPointer> ready_, submitted_;
  TaskPointer barrier_, running_;
  std::chrono::steady_clock::time_point lastEnd_;
  PerProcess<Threads> threads_;
};

} // namespace krn::runtime
