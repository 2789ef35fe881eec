// A Level Zero pool has a fixed size, so ours is a growing list of them.

#include "runtime/queue/event_pool.h"

namespace krn::runtime {

ze_event_handle_t EventPool::take() {
  std::lock_guard lock(mutex_);
  if (!free_.empty()) {
    ze_event_handle_t event = free_.back();
    free_.pop_back();
    return event;
  }
  if (events_.size() == blocks_.size() * BlockSize) {
    ze_event_pool_desc_t description{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                     BlockSize};
    if (isTimed_)
      description.flags |= ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
    decltype(blocks_)::value_type block;
    ze_device_handle_t only = device_->handle;
    KRN_ZE(zeEventPoolCreate, device_->context(), &description, 1, &only, Into(block));
    blocks_.push_back(std::move(block));
  }
  ze_event_desc_t description{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, uint32_t(events_.size() % BlockSize),
                              ZE_EVENT_SCOPE_FLAG_HOST, ZE_EVENT_SCOPE_FLAG_HOST};
  decltype(events_)::value_type event;
  KRN_ZE(zeEventCreate, blocks_.back().get(), &description, Into(event));
  return events_.emplace_back(std::move(event)).get();
}

void EventPool::giveBack(ze_event_handle_t event) {
  std::lock_guard lock(mutex_);
  free_.push_back(event);
}

} // namespace krn::runtime
