// Decides which thread runs a command, and runs it.
#include "driver/api/engine.h"

#include "driver/api/limits.h"

#include <utility>

namespace krn::driver::api {
namespace {

using std::chrono::nanoseconds;

std::atomic<uint64_t> engineCount = 0;

/// Gives the failure to the commands' signals, and returns whether they have any.
template <typename Commands>
bool drop(const Commands &commands, const std::exception_ptr &failure) {
  bool isReported = false;
  for (const Command &command : commands)
    if (command.signal) {
      command.signal->arm({.failure = failure});
      isReported = true;
    }
  return isReported;
}

} // namespace

Engine::Engine(DeviceObject &device, const ze_command_queue_desc_t *description)
    : device_(device), number_(++engineCount) {
  requireAtMost(nonNull(description)->flags, 0x7); // Each is a hint, or asks for the order that we always keep.
  requireAtMost(description->mode, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
  requireAtMost(description->priority, ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH);
  require(description->ordinal < QueueGroups && description->index == 0, ZE_RESULT_ERROR_INVALID_ARGUMENT,
          "the device has two queue groups, each with one queue, of index 0");
  ordinal_ = description->ordinal;
  isSynchronous_ = description->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
  stream_ = device.backEnd->createStream();
}

Engine::~Engine() {
  State &state = *state_;
  state.worker = {};
  try {
    if (state.hasUsedStream)
      drain(*stream_);
  } catch (...) {
    recordFailure("destroying a queue");
  }
}

void Engine::submit(std::span<const Command> commands) {
  State &state = *state_;
  for (const Command &command : commands)
    if (command.signal)
      command.signal->promise();
  std::unique_lock lock(state.mutex);
  std::exception_ptr failure = std::exchange(state.unreported, nullptr);
  const bool isFirst = !failure && !state.isBusy && state.backlog.empty();
  if (isFirst) {
    state.isBusy = true;
    lock.unlock();
    try {
      for (; !commands.empty() && canRunAtOnce(commands.front()); commands = commands.subspan(1))
        run(commands.front());
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    state.isBusy = false;
  }
  // Another thread may have added to the backlog meanwhile, and its commands come after ours.
  if (!failure && !commands.empty())
    state.backlog.insert(isFirst ? state.backlog.begin() : state.backlog.end(), commands.begin(), commands.end());
  if (!state.backlog.empty()) {
    if (!state.worker.joinable())
      state.worker = std::jthread([this](const std::stop_token &stop) { work(stop); });
    state.changed.notify_one();
  }
  if (failure) {
    drop(commands, failure);
    std::rethrow_exception(failure);
  }
}

bool Engine::canRunAtOnce(const Command &command) const {
  if (command.drainsStream && device_.info().isGpu)
    return false;
  return std::ranges::all_of(command.waits, [this](const std::shared_ptr<Signal> &signal) {
    const std::optional<Signal::Outcome> outcome = signal->peek();
    try {
      return outcome && ((outcome->engine == number_ && !outcome->failure) || outcome->wait(nanoseconds(0)));
    } catch (const std::exception &) {
      return false; // The worker meets the failure again, and passes it on.
    }
  });
}

void Engine::awaitSignals(const Command &command, const std::stop_token &stop) const {
  for (const std::shared_ptr<Signal> &signal : command.waits) {
    const std::optional<Signal::Outcome> outcome = signal->awaitArming(stop);
    require(outcome.has_value(), ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "a queue was destroyed while it waited for an event");
    if (outcome->engine != number_ || outcome->failure)
      outcome->wait(nanoseconds::max());
  }
}

Signal::Outcome Engine::perform(const Command &command) {
  State &state = *state_;
  const bool isTimed = command.signal && command.signal->timing() == Timing::On;
  Signal::Outcome outcome{.device = &device_, .engine = number_};
  state.hasUsedStream = true;
  if (isTimed)
    outcome.start = stream_->mark(Timing::On);
  else if (command.signal)
    outcome.submitted = device_.backEnd->now();
  if (command.action) {
    state.end.reset();
    command.action(*stream_);
  }
  if (command.signal && (isTimed || !state.end))
    state.end = stream_->mark(command.signal->timing());
  outcome.end = state.end;
  return outcome;
}

void Engine::run(const Command &command) {
  Signal::Outcome outcome = device_.watch([&] { return perform(command); });
  if (command.signal)
    command.signal->arm(std::move(outcome));
}

void Engine::work(const std::stop_token &stop) {
  State &state = *state_;
  std::unique_lock lock(state.mutex);
  while (state.changed.wait(lock, stop, [&] { return !state.isBusy && !state.backlog.empty(); })) {
    const Command &command = state.backlog.front(); // It stays in place, since other threads only append.
    state.isBusy = true;
    lock.unlock();
    try {
      awaitSignals(command, stop);
      run(command);
      lock.lock();
      state.backlog.pop_front();
    } catch (...) {
      lock.lock();
      if (!drop(state.backlog, std::current_exception()))
        state.unreported = std::current_exception();
      state.backlog.clear();
    }
    state.isBusy = false;
  }
}

} // namespace krn::driver::api
