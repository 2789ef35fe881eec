// Making a queue, and its simple requests.

#include "runtime/memory/memory.h"
#include "runtime/queue/timeline.h"

namespace krn {

using namespace runtime;

Queue::Queue(const Device &device, QueueOptions options)
    : state_(std::make_shared<Timeline>(Access::state(device), options)) {}

Device Queue::device() const { return Access::make<Device>(state_->device); }

Memory Queue::allocateBytes(size_t count, size_t elementBytes, MemoryKind kind) const {
  if (count > PTRDIFF_MAX / elementBytes)
    throw Error("cannot allocate " + std::to_string(count) + " elements of " + std::to_string(elementBytes) + " bytes");
  return runtime::allocate(state_->device, kind, count * elementBytes);
}

Buffer<std::byte> Queue::borrow(std::span<std::byte> bytes) const {
  if (!state_->device->info.usesHostArrays)
    throw Error(state_->device->info.name + " cannot use the program's own memory in place");
  auto allocation = std::make_shared<Allocation>(state_->device, MemoryKind::Host, bytes.data(), bytes.size());
  return Buffer<std::byte>(Access::makeMemory(std::move(allocation), bytes.data(), bytes.size()));
}

Image Queue::image(ImageFormat format, Size size, ImageShape shape) const {
  return createImage(state_->device, format, size, shape);
}

Image Queue::image(ImageFormat format, Size size, ImageShape shape, const Argument &pixels, Pitches pitches) const {
  Operand operand = Access::open(pixels);
  return createImage(state_->device, format, size, shape, &operand, pitches);
}

Queue Queue::after(std::vector<Event> events) const {
  Queue queue(state_);
  queue.after_ = std::move(events);
  queue.after_.insert(queue.after_.end(), after_.begin(), after_.end());
  return queue;
}

Event Queue::barrier() const { return state_->barrier(after_); }

void Queue::wait() const {
  Timeline &timeline = runningTimeline(*this, "a wait");
  for (const Event &event : after_)
    event.wait();
  timeline.waitForAll();
}

} // namespace krn
