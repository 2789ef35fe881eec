// Each copy knows which of its bytes are current, so two devices can work on different parts of one buffer. A command
// acquires bytes only once those that it follows have ended, or are ahead of it on its own device. Moving bytes between
// places ends before the call returns, so that whatever is marked as current is there.
#include "opencl/storage.h"

#include <krn/error.h>

#include <cstring>

namespace krn::opencl {

Storage::Storage(Context &context, size_t size, cl_mem_flags flags, void *hostPointer)
    : context_(context), size_(size), isPinned_(flags & CL_MEM_ALLOC_HOST_PTR), copies_(context.placeCount()) {
  if (const Bytes shared = flags & CL_MEM_USE_HOST_PTR ? context.svm.from(hostPointer) : Bytes(); shared.size() != 0) {
    require(size <= shared.size(), CL_INVALID_BUFFER_SIZE);
    copies_ = {{shared.part({0, size})}};
    isSvm_ = true;
    return;
  }
  if (flags & CL_MEM_USE_HOST_PTR) {
    const Queue *cpu = context.queueFor(HostPlace);
    const std::span lent(static_cast<std::byte *>(hostPointer), size);
    copies_[HostPlace].bytes = cpu ? Bytes(cpu->borrow(lent)) : Bytes(hostPointer, size);
    copies_[HostPlace].current.add({0, size});
    return;
  }
  // Where it is plain who will use the bytes, a lack of memory shows now.
  const bool hasOneUser = context.devices.size() == 1 || context.placeCount() == 1;
  if (!hasOneUser && !hostPointer)
    return;
  const Place place = hasOneUser && !isPinned_ ? context.placeOf(context.devices[0]->device) : HostPlace;
  const Bytes &bytes = allocated(place);
  if (!hostPointer)
    return;
  if (const Queue *queue = context.queueFor(place))
    queue->copy(bytes.argument(), Bytes(hostPointer, size).argument()).wait();
  else
    std::memcpy(bytes.address(), hostPointer, size);
  copies_[place].current.add({0, size});
}

const Bytes &Storage::allocated(Place place) {
  Bytes &bytes = copies_[place].bytes;
  if (bytes.address())
    return bytes;
  // A GPU copies fastest from host memory that its own driver allocated.
  const Place allocator = place == HostPlace && isPinned_ ? context_.placeCount() - 1 : place;
  try {
    if (const Queue *queue = context_.queueFor(allocator))
      return bytes =
                 Bytes(queue->allocate<std::byte>(size_, place == HostPlace ? MemoryKind::Host : MemoryKind::Device));
  } catch (const DriverError &) {
    context_.report(std::current_exception());
    throw Failure{CL_MEM_OBJECT_ALLOCATION_FAILURE};
  }
  heap_.reset(std::aligned_alloc(BufferAlignment, (size_ / BufferAlignment + 1) * BufferAlignment));
  require(heap_ != nullptr, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  return bytes = {heap_.get(), size_};
}

/// Copies what `from` has of `span` and `to` lacks. One of the two is the host's place.
void Storage::fetch(const Queue &queue, Place to, Place from, Span span) {
  const Place device = to == HostPlace ? from : to;
  for (Span held : copies_[from].current.spans())
    for (Span gap : copies_[to].current.missing(held.within(span))) {
      const Queue &mover = context_.placeOf(queue.device()) == device ? queue : *context_.queueFor(device);
      mover.copy(allocated(to).part(gap).argument(), copies_[from].bytes.part(gap).argument()).wait();
      copies_[to].current.add(gap);
    }
}

Place Storage::placeFor(const Queue &queue) const {
  return copies_.size() == 1 ? HostPlace : context_.placeOf(queue.device());
}

Bytes Storage::acquire(const Queue &queue, Span span, Use use) { return acquire(queue, span, use, placeFor(queue)); }

Bytes Storage::acquire(const Queue &queue, Span span, Use use, Place place) {
  if (copies_.size() == 1)
    return copies_[HostPlace].bytes.part(span);
  const std::lock_guard lock(mutex_);
  const Bytes &bytes = allocated(place);
  for (Span gap : use == Use::Overwrite ? std::vector<Span>() : copies_[place].current.missing(span)) {
    for (Place other = HostPlace + 1; other < copies_.size(); ++other)
      fetch(queue, HostPlace, other, gap);
    if (place != HostPlace)
      fetch(queue, place, HostPlace, gap);
  }
  if (use == Use::Read)
    return bytes.part(span);
  for (Place other = 0; other < copies_.size(); ++other)
    other == place ? copies_[other].current.add(span) : copies_[other].current.remove(span);
  return bytes.part(span);
}

void Storage::refresh(const Queue &queue, Span span) {
  const Place place = placeFor(queue);
  if (const std::lock_guard lock(mutex_); !copies_[place].bytes.address())
    return;
  acquire(queue, span, Use::Read, place);
}

std::byte *Storage::hostAddress() {
  const std::lock_guard lock(mutex_);
  return allocated(HostPlace).address();
}

} // namespace krn::opencl
