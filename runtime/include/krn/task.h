// Work that waits for its turn without holding up the thread that asked for it.
//
//   krn::Scheduler scheduler(device);
//   auto gate = krn::Task::manual();
//   auto task = scheduler.add([&](const krn::Queue &queue) { return queue.launch(scale, {n}, data, 2.0f); },
//                             {.after = {&gate, 1}});
//   task.when(krn::Task::Stage::Ended, [] { std::puts("scaled"); });
//   gate.end();
#pragma once

#include <krn/error.h>
#include <krn/queue.h>

#include <exception>

namespace krn {

namespace runtime {
class Agenda;
struct TaskState;
} // namespace runtime

/// The failure of a task that never ran, because one that it was to follow failed.
class KRN_API Cancelled : public Error {
public:
  Cancelled() : Error("a task was cancelled, because one that it waited for failed") {}
};

class KRN_API Task {
public:
  enum class Stage : uint8_t { Waiting, Ready, Running, Ended };
  struct Times {
    std::chrono::steady_clock::time_point added, submitted, started, ended;
  };

  /// A task with no work, which stays Ready until the host ends it.
  static Task manual();
  /// Ends a manual task. False if it had ended already.
  bool end(std::exception_ptr failure = nullptr) const;

  Stage stage() const;
  /// Null unless it has ended and failed.
  std::exception_ptr failure() const;
  /// Waits for the end, and throws the failure.
  void wait() const;
  /// Calls `callback` once, when the task has reached or passed that stage: now if it has, and otherwise on whichever
  /// thread finds out. The callback may use the library, and must not throw.
  void when(Stage stage, std::function<void()> callback) const;
  /// Of an ended task of a timed scheduler. The last two are those of the command whose event the work returned.
  Times times() const;

private:
  friend class Scheduler;
  explicit Task(std::shared_ptr<runtime::TaskState> state) : state_(std::move(state)) {}
  std::shared_ptr<runtime::TaskState> state_;
};

struct TaskOptions {
  std::span<const Task> after; ///< Of any scheduler. If one fails, this one is Cancelled.
  bool isShort = false;        ///< If it need not wait, `add` itself runs it.
  bool followsAll = false;     ///< It waits for all earlier tasks of its scheduler, as every task does in order.
  bool isBarrier = false;      ///< All later tasks of its scheduler wait for it.
};

/// Runs tasks on a queue of its own, one at a time. Tasks that are left when the last handle goes still run.
class KRN_API Scheduler {
public:
  /// Gives the queue commands, and returns the event of the last. It is destroyed just before its task ends.
  using Work = std::function<Event(const Queue &)>;
  /// Hears of each failure of the work or its commands, before the task ends. It must not throw.
  using Listener = std::function<void(const std::exception_ptr &)>;

  explicit Scheduler(const Device &device, QueueOptions options = {}, Listener onFailure = nullptr);

  /// The work runs in this call, in a thread that waits for it, or within a millisecond on the scheduler's thread.
  /// With thousands of tasks outstanding, this first waits for some of those that can run.
  Task add(Work work, const TaskOptions &options = {}) const;
  /// Has the scheduler's thread start at once on what is ready.
  void flush() const;
  bool isIdle() const;
  /// Waits for every task so far, and then does as `throwIfFailed`.
  void wait() const;
  /// Throws the first failure of any work or command that no wait has yet thrown.
  void throwIfFailed() const;

private:
  Queue queue_;
  std::shared_ptr<runtime::Agenda> agenda_;
};

} // namespace krn
