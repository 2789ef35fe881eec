// Arming, clearing and waiting for signals.
#include "driver/api/signal.h"

namespace krn::driver::api {

using namespace std::chrono;

bool Signal::Outcome::wait(nanoseconds timeout) const {
  if (failure)
    std::rethrow_exception(failure);
  return !end || device->watch([&] { return end->wait(timeout); });
}

void Signal::arm(Outcome outcome) {
  const std::lock_guard lock(mutex_);
  outcome_ = std::move(outcome);
  promisedIn_.store(Nowhere, std::memory_order_relaxed);
  armed_->notify_all();
}

void Signal::clear() {
  const std::lock_guard lock(mutex_);
  outcome_.reset();
  if (promisedIn_ != forkCount())
    promisedIn_ = Nowhere;
}

bool Signal::isArmed() {
  if (!outcome_ && promisedIn_ != Nowhere && promisedIn_ != forkCount())
    outcome_ =
        Outcome{.failure = std::make_exception_ptr(Error(
                    ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
                    "the command had not finished when the process forked, and only the parent goes on with it"))};
  return outcome_.has_value();
}

std::optional<Signal::Outcome> Signal::peek() {
  const std::lock_guard lock(mutex_);
  return isArmed() ? outcome_ : std::nullopt;
}

std::optional<Signal::Outcome> Signal::awaitArming(const std::stop_token &stop) {
  std::unique_lock lock(mutex_);
  armed_->wait(lock, stop, [this] { return isArmed(); });
  return outcome_;
}

bool Signal::wait(uint64_t timeout) {
  // Anything longer is over a century, and would overflow a deadline.
  const bool isEndless = timeout > Forever / 4;
  nanoseconds left = isEndless ? nanoseconds::max() : nanoseconds(timeout);
  std::optional<Outcome> outcome = peek();
  if (!outcome && isEndless) {
    outcome = awaitArming({});
  } else if (!outcome && timeout != 0) {
    const auto deadline = steady_clock::now() + left;
    std::unique_lock lock(mutex_);
    armed_->wait_until(lock, deadline, [this] { return isArmed(); });
    outcome = outcome_;
    left = std::max<nanoseconds>(deadline - steady_clock::now(), 0ns);
  }
  return outcome && outcome->wait(left);
}

std::optional<ze_kernel_timestamp_result_t> Signal::timestamps() {
  const std::optional<Outcome> outcome = peek();
  if (!outcome || !outcome->wait(0ns))
    return std::nullopt;
  ze_kernel_timestamp_data_t times{outcome->submitted, outcome->submitted};
  if (outcome->start)
    times = {outcome->start->nanoseconds(), outcome->end->nanoseconds()};
  return ze_kernel_timestamp_result_t{times, times};
}

} // namespace krn::driver::api
