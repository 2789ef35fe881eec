// Level Zero events for one queue, as many as it needs.
#pragma once

#include "runtime/device/device.h"

#include <krn/queue.h>

namespace krn::runtime {

class EventPool {
public:
  EventPool(std::shared_ptr<DeviceState> device, QueueOptions options)
      : device_(std::move(device)), isTimed_(options.timed) {}

  /// It may still be signalled from its last use.
  ze_event_handle_t take();
  void giveBack(ze_event_handle_t event);

private:
  static constexpr uint32_t BlockSize = 64;

  std::shared_ptr<DeviceState> device_;
  bool isTimed_;
  ForkSafeMutex mutex_;
  std::vector<Owned<ze_event_pool_handle_t, zeEventPoolDestroy>> blocks_;
  std::vector<Owned<ze_event_handle_t, zeEventDestroy>> events_;
  std::vector<ze_event_handle_t> free_;
};

} // namespace krn::runtime
