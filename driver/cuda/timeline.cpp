// Markers as CUDA events.
#include "driver/cuda/timeline.h"

#include <atomic>
#include <cmath>
#include <thread>

namespace krn::driver::cuda {

using namespace std::chrono_literals;

/// A wait with a timeout polls without a pause for this long, as short launches need, and then spares the core.
constexpr auto BusyWait = 2ms;
constexpr auto PollInterval = 20us;

uint64_t hostNanoseconds() { return std::chrono::steady_clock::now().time_since_epoch() / 1ns; }

class Timeline::Point final : public Marker {
public:
  Point(std::shared_ptr<Timeline> timeline, std::shared_ptr<const Anchor> anchor)
      : timeline_(std::move(timeline)), anchor_(std::move(anchor)) {}

  ~Point() override {
    if (owner_ && !isInherited())
      timeline_->recycle(std::move(owner_), timing());
  }

  /// Fixes the point at the present end of the stream.
  void pin() {
    if (reached_)
      return;
    owner_ = timeline_->record(timing());
    event_ = owner_.get();
  }

  bool wait(std::chrono::nanoseconds timeout) override {
    if (reached_)
      return true;
    Current current(timeline_->context_);
    if (timeout == std::chrono::nanoseconds::max())
      block();
    else if (!poll(timeout))
      return false;
    reached_ = true;
    return true;
  }

  uint64_t nanoseconds() override {
    Current current(timeline_->context_);
    float milliseconds = 0;
    api().elapsedTime(&milliseconds, anchor_->event.get(), event_);
    return anchor_->nanoseconds + std::llround(milliseconds * 1e6);
  }

private:
  Timing timing() const { return anchor_ ? Timing::On : Timing::Off; }

  void block() const {
    if (EventHandle event = event_)
      api().waitForEvent(event);
    else
      api().waitForStream(timeline_->stream_.get());
  }

  bool poll(std::chrono::nanoseconds timeout) const {
    for (auto start = std::chrono::steady_clock::now();;) {
      EventHandle event = event_;
      Status status = event ? api().queryEvent.unchecked(event) : api().queryStream.unchecked(timeline_->stream_.get());
      if (status != Status::NotReady) {
        check(status, event ? api().queryEvent.symbol : api().queryStream.symbol);
        return true;
      }
      auto waited = std::chrono::steady_clock::now() - start;
      if (waited >= timeout)
        return false;
      if (waited > BusyWait)
        std::this_thread::sleep_for(PollInterval);
    }
  }

  std::shared_ptr<Timeline> timeline_;
  std::shared_ptr<const Anchor> anchor_; ///< Only if timed.
  Owned<EventHandle> owner_;
  std::atomic<EventHandle> event_ = nullptr; ///< As waiting threads see it.
  std::atomic<bool> reached_ = false;
};

Timeline::Timeline(ContextHandle context)
    : context_(context), stream_(make(context, api().createStream, api().destroyStream, StreamNonBlocking)) {}

StreamHandle Timeline::extend() {
  if (std::shared_ptr<Point> last = last_.lock())
    last->pin();
  last_.reset();
  return stream_.get();
}

std::shared_ptr<Marker> Timeline::mark(Timing timing) {
  requireOwnProcess();
  if (timing == Timing::On) {
    Current current(context_);
    auto point = std::make_shared<Point>(shared_from_this(), recentAnchor());
    point->pin();
    return point;
  }
  std::shared_ptr<Point> point = last_.lock();
  if (!point)
    last_ = point = std::make_shared<Point>(shared_from_this(), nullptr);
  return point;
}

Owned<EventHandle> Timeline::record(Timing timing) {
  Owned<EventHandle> event;
  if (std::lock_guard lock(sparesMutex_); !spares_[size_t(timing)].empty()) {
    event = std::move(spares_[size_t(timing)].back());
    spares_[size_t(timing)].pop_back();
  }
  if (!event)
    event =
        make(context_, api().createEvent, api().destroyEvent, timing == Timing::On ? EventDefault : EventDisableTiming);
  api().recordEvent(event.get(), stream_.get());
  return event;
}

void Timeline::recycle(Owned<EventHandle> event, Timing timing) {
  constexpr size_t MaxSpares = 64;
  std::lock_guard lock(sparesMutex_);
  if (spares_[size_t(timing)].size() < MaxSpares)
    spares_[size_t(timing)].push_back(std::move(event));
}

std::shared_ptr<const Timeline::Anchor> Timeline::recentAnchor() {
  constexpr uint64_t MaxAge = 4s / 1ns; // A float counts that many milliseconds in steps of a quarter microsecond.
  if (anchor_ && hostNanoseconds() - anchor_->nanoseconds < MaxAge)
    return anchor_;
  if (!anchorStream_)
    anchorStream_ = make(context_, api().createStream, api().destroyStream, StreamNonBlocking);
  Owned<EventHandle> event = make(context_, api().createEvent, api().destroyEvent, EventDefault);
  api().recordEvent(event.get(), anchorStream_.get());
  api().waitForEvent(event.get());
  anchor_ = std::make_shared<Anchor>(Anchor{std::move(event), hostNanoseconds()});
  return anchor_;
}

} // namespace krn::driver::cuda
