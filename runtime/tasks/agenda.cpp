// A task is "run" when its work gives the queue commands, and "settled" when those are found to have ended. The queue
// is in order, so on a GPU a task may run as soon as those of the same agenda that it follows have run.
//
// Any thread does either: the one that adds a short task, one that waits, or the agenda's own. That one starts at need,
// looks for work between naps, and ends when it has found none for a while. Adding a task does not wake it, so a caller
// that goes on to wait nearly always runs the task itself, and no thread changes.

#include "runtime/tasks/agenda.h"

#include <llvm/ADT/STLExtras.h>

#include <thread>
#include <utility>

namespace krn::runtime {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Stage = Task::Stage;

constexpr size_t MaxUnfinished = 4096;
constexpr auto Nap = 500us, ShortNap = 50us;
constexpr unsigned IdleNaps = 20;
/// A sleep overshoots by about 60 microseconds, so a wait for a GPU polls until that is a small share of it.
constexpr auto Spin = 3ms;

ForkSafeMutex mutex;
thread_local bool isInsideTask = false;

/// The host's destructors may take away what a task uses, so exit() stops the agendas' threads, and from then on only
/// waiting runs tasks. It does not wait for a long kernel.
class OwnThreads {
public:
  static OwnThreads &instance() {
    static auto &threads = *new PerProcess<OwnThreads>;
    [[maybe_unused]] static const int registration = std::atexit([] { instance().stop(); });
    return *threads;
  }

  void enter() { ++count_; }
  void leave() {
    --count_;
    left_.notify_all();
  }
  bool mustStop() const { return mustStop_; }

private:
  void stop() {
    TaskLock lock;
    mustStop_ = true;
    left_.wait_for(lock, 1s, [&] { return count_ == 0; });
  }

  std::condition_variable_any left_;
  unsigned count_ = 0;
  bool mustStop_ = false;
};

/// A scope without the lock, in which the host's code may run.
class Outside {
public:
  explicit Outside(TaskLock &lock) : lock_(lock), wasInside_(std::exchange(isInsideTask, true)) { lock.unlock(); }
  Outside(const Outside &) = delete;
  ~Outside() {
    lock_.lock();
    isInsideTask = wasInside_;
  }

private:
  TaskLock &lock_;
  bool wasInside_;
};

void advance(TaskLock &lock, TaskState &task, Stage stage) {
  task.stage = stage;
  if (task.callbacks.empty())
    return;
  std::vector<TaskState::Callback> due;
  for (TaskState::Callback &callback : std::exchange(task.callbacks, {}))
    (callback.stage <= stage ? due : task.callbacks).push_back(std::move(callback));
  std::ranges::stable_sort(due, {}, &TaskState::Callback::stage);
  Outside outside(lock);
  for (TaskState::Callback &callback : due)
    std::exchange(callback.function, nullptr)();
}

} // namespace

TaskLock::TaskLock() : unique_lock(runtime::mutex) {}

void Agenda::list(const TaskPointer &task) {
  task->agenda = shared_from_this();
  task->serial = nextSerial_++;
  task->place = unfinished_.insert(unfinished_.end(), task);
}

void Agenda::addManual(const TaskPointer &task) {
  task->isManual = true;
  list(task);
  task->stage = Stage::Ready;
}

void Agenda::add(TaskLock &lock, const TaskPointer &task, const TaskOptions &options,
                 std::span<const TaskPointer> after) {
  if (unfinished_.size() >= MaxUnfinished && !isInsideTask)
    helpUntil(lock, nextSerial_, [&] { return unfinished_.size() < MaxUnfinished / 2 || (!hasWork() && !running_); });
  if (settings_.options.timed)
    task->times.added = Clock::now();

  task->followsAll = options.followsAll || settings_.options.inOrder;
  if (task->followsAll) {
    for (const TaskPointer &earlier : llvm::reverse(unfinished_))
      if (follow(task, *earlier, false); earlier->followsAll)
        break;
  } else if (barrier_) {
    follow(task, *barrier_, false);
  }
  for (const TaskPointer &earlier : after)
    follow(task, *earlier, true);
  list(task);
  if (options.isBarrier)
    barrier_ = task;

  if (task->awaited != 0)
    return;
  if (options.isShort && !running_)
    run(lock, task);
  else
    makeReady(task);
  ensureThread();
}

void Agenda::follow(const TaskPointer &task, TaskState &earlier, bool needsSuccess) {
  bool isOwn = earlier.agenda.get() == this;
  if (earlier.hasEnded() || (isOwn && earlier.isOnDevice)) {
    task->isCancelled |= needsSuccess && earlier.failure;
    return;
  }
  earlier.followers.push_back({task, needsSuccess});
  ++task->awaited;
  if (!isOwn)
    earlier.agenda->hurry();
}

/// All of them if the task has ended, and otherwise those that share its queue.
void Agenda::releaseFollowers(TaskState &task) {
  llvm::erase_if(task.followers, [&](const TaskState::Follower &follower) {
    Agenda &agenda = *follower.task->agenda;
    if (&agenda != this && !task.hasEnded())
      return false;
    follower.task->isCancelled |= follower.needsSuccess && task.failure;
    if (--follower.task->awaited == 0) {
      agenda.makeReady(follower.task);
      if (&agenda != this)
        agenda.hurry();
    }
    return true;
  });
}

void Agenda::makeReady(TaskPointer task) {
  task->stage = Stage::Ready;
  ready_.push_back(std::move(task));
  if (threads_->waiters)
    threads_->changed.notify_all();
}

bool Agenda::runNext(TaskLock &lock, uint64_t lastSerial) {
  abandonAfterFork();
  auto next = std::ranges::find_if(ready_, [&](const TaskPointer &task) { return task->serial <= lastSerial; });
  if (running_ || next == ready_.end())
    return false;
  TaskPointer task = std::move(*next);
  ready_.erase(next);
  run(lock, task);
  return true;
}

void Agenda::run(TaskLock &lock, const TaskPointer &task) {
  running_ = task;
  threads_->isRunning = true;
  std::exception_ptr failure = task->isCancelled ? std::make_exception_ptr(Cancelled()) : nullptr;
  if (!failure) {
    advance(lock, *task, Stage::Running);
    Outside outside(lock);
    if (settings_.options.timed)
      task->times.submitted = Clock::now();
    try {
      task->event = task->work ? task->work(*task->queue) : Event();
    } catch (...) {
      failure = std::current_exception();
    }
  }
  task->failure = failure;
  submitted_.push_back(std::move(running_));
  threads_->isRunning = false;
  if (threads_->waiters)
    threads_->changed.notify_all();
  if (settings_.isHost) {
    settleNext(lock);
  } else {
    task->isOnDevice = true;
    releaseFollowers(*task);
  }
}

bool Agenda::settleNext(TaskLock &lock) {
  if (submitted_.empty() || threads_->isSettling)
    return false;
  TaskPointer task = submitted_.front();
  std::exception_ptr failure;
  bool isDone = false;
  threads_->isSettling = true;
  {
    Outside outside(lock);
    isDone = task->event.isDone();
    if (isDone)
      failure = collect(*task);
  }
  threads_->isSettling = false;
  if (!isDone)
    return false;
  submitted_.pop_front();
  task->failure = failure;
  if (!unreported && !task->isCancelled)
    unreported = failure;
  end(lock, task);
  return true;
}

/// Reads how the commands of a task went, and lets go of all that they needed.
std::exception_ptr Agenda::collect(TaskState &task) {
  std::exception_ptr failure = task.failure;
  Task::Times &times = task.times;
  try {
    task.event.wait();
    if (settings_.options.timed) {
      times.started = std::max({task.event.startTime(), times.submitted, lastEnd_});
      lastEnd_ = times.ended = times.started + task.event.duration();
    }
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure && !task.isCancelled && settings_.onFailure)
    settings_.onFailure(failure);
  task.event = {};
  task.queue.reset();
  task.work = nullptr;
  return failure;
}

void Agenda::end(TaskLock &lock, const TaskPointer &task) {
  task->stage = Stage::Ended;
  unfinished_.erase(task->place);
  if (barrier_ == task)
    barrier_.reset();
  releaseFollowers(*task);
  if (threads_->waiters)
    threads_->changed.notify_all();
  advance(lock, *task, Stage::Ended);
}

/// The thread that was running a task is not in the child of a fork, so there the task fails.
void Agenda::abandonAfterFork() {
  if (!running_ || threads_->isRunning)
    return;
  running_->failure = std::make_exception_ptr(Error("the process forked while a task was running"));
  submitted_.push_back(std::move(running_));
}

Task::Stage Agenda::poll(TaskLock &lock, const TaskState &task) {
  while (!task.hasEnded() && settleNext(lock)) {
  }
  if (!task.hasEnded())
    hurry();
  bool isBehindOthers = task.stage == Stage::Running && !submitted_.empty() && submitted_.front().get() != &task;
  return isBehindOthers ? Stage::Ready : task.stage.load();
}

/// Runs no task that was added after `lastSerial`, since that might be long.
void Agenda::helpUntil(TaskLock &lock, uint64_t lastSerial, llvm::function_ref<bool()> isEnough) {
  std::optional<Clock::time_point> start;
  while (!isEnough()) {
    if (runNext(lock, lastSerial) || settleNext(lock) || isEnough())
      continue;
    ensureThread();
    start = start.value_or(Clock::now());
    Clock::duration waited = Clock::now() - *start;
    ++threads_->waiters;
    if (submitted_.empty()) {
      if (running_ || llvm::none_of(ready_, [&](const TaskPointer &task) { return task->serial <= lastSerial; }))
        threads_->changed.wait(lock);
    } else if (waited > Spin) {
      threads_->changed.wait_for(lock, std::min<Clock::duration>(waited / 64, 1ms));
    } else {
      Outside outside(lock);
      std::this_thread::yield();
    }
    --threads_->waiters;
  }
  if (!ready_.empty())
    hurry();
  ensureThread();
}

void Agenda::waitFor(TaskLock &lock, const TaskState &task) {
  helpUntil(lock, task.serial, [&] { return task.hasEnded(); });
}

void Agenda::waitForAll(TaskLock &lock) {
  uint64_t end = nextSerial_;
  helpUntil(lock, end - 1, [&] { return unfinished_.empty() || unfinished_.front()->serial >= end; });
}

void Agenda::hurry() {
  if (threads_->hasOwn && hasWork())
    threads_->nap.notify_one();
  ensureThread();
}

void Agenda::ensureThread() {
  if (!hasWork() || threads_->hasOwn)
    return;
  OwnThreads &all = OwnThreads::instance();
  if (all.mustStop())
    return;
  try {
    std::thread([self = shared_from_this()] { self->serve(); }).detach();
  } catch (const std::system_error &) {
    return; // A wait will run the tasks, and the next call tries again.
  }
  threads_->hasOwn = true;
  all.enter();
}

void Agenda::serve() {
  TaskLock lock;
  OwnThreads &all = OwnThreads::instance();
  for (unsigned naps = 0; (naps < IdleNaps || hasWork()) && !all.mustStop();) {
    if (runNext(lock, UINT64_MAX) || settleNext(lock)) {
      naps = 0;
      continue;
    }
    bool isWatched = llvm::any_of(
        submitted_, [](const TaskPointer &task) { return !task->callbacks.empty() || !task->followers.empty(); });
    threads_->nap.wait_for(lock, isWatched ? ShortNap : Nap);
    ++naps;
  }
  threads_->hasOwn = false;
  all.leave();
}

} // namespace krn::runtime
