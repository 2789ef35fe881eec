// The public faces of tasks and agendas.

#include "runtime/tasks/agenda.h"

#include <llvm/ADT/SmallVector.h>

#include <utility>

namespace krn {

using namespace runtime;

Task Task::manual() {
  auto task = std::make_shared<TaskState>();
  auto agenda = std::make_shared<Agenda>(Agenda::Settings{});
  TaskLock lock;
  agenda->addManual(task);
  return Task(task);
}

bool Task::end(std::exception_ptr failure) const {
  TaskPointer task = state_; // a callback may destroy this handle
  TaskLock lock;
  if (task->hasEnded())
    return false;
  if (!task->isManual)
    throw Error("only a manual task can be ended by the host");
  task->failure = std::move(failure);
  task->agenda->end(lock, task);
  return true;
}

Task::Stage Task::stage() const {
  if (state_->hasEnded())
    return Stage::Ended;
  TaskLock lock;
  return state_->agenda->poll(lock, *state_);
}

std::exception_ptr Task::failure() const { return state_->hasEnded() ? state_->failure : nullptr; }

void Task::wait() const {
  if (state_->hasEnded() && !state_->failure)
    return;
  TaskPointer task = state_;
  TaskLock lock;
  task->agenda->waitFor(lock, *task);
  if (!task->failure)
    return;
  if (task->failure == task->agenda->unreported)
    task->agenda->unreported = nullptr;
  std::rethrow_exception(task->failure);
}

void Task::when(Stage stage, std::function<void()> callback) const {
  if (TaskLock lock; state_->stage < stage) {
    state_->callbacks.push_back({stage, std::move(callback)});
    return;
  }
  callback();
}

Task::Times Task::times() const { return state_->hasEnded() ? state_->times : Times(); }

Scheduler::Scheduler(const Device &device, QueueOptions options, Listener onFailure)
    : queue_(device, {.timed = options.timed}) {
  bool isHost = device.info().type == DeviceType::Cpu;
  agenda_ = std::make_shared<Agenda>(Agenda::Settings{options, isHost, std::move(onFailure)});
}

Task Scheduler::add(Work work, const TaskOptions &options) const {
  auto task = std::make_shared<TaskState>();
  task->work = std::move(work);
  task->queue = queue_;
  llvm::SmallVector<TaskPointer> after;
  for (const Task &earlier : options.after)
    after.push_back(earlier.state_);
  TaskLock lock;
  agenda_->add(lock, task, options, {after.data(), after.size()});
  return Task(task);
}

void Scheduler::flush() const {
  TaskLock lock;
  agenda_->hurry();
}

bool Scheduler::isIdle() const {
  TaskLock lock;
  return agenda_->isIdle();
}

static void throwUnreported(Agenda &agenda) {
  if (agenda.unreported)
    std::rethrow_exception(std::exchange(agenda.unreported, nullptr));
}

void Scheduler::wait() const {
  std::shared_ptr<Agenda> agenda = agenda_; // a callback may destroy this handle
  TaskLock lock;
  agenda->waitForAll(lock);
  throwUnreported(*agenda);
}

void Scheduler::throwIfFailed() const {
  TaskLock lock;
  throwUnreported(*agenda_);
}

} // namespace krn
