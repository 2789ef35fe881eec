// Events.
#pragma once

#include "driver/api/signal.h"

namespace krn::driver::api {

struct Event : Handled<Event, ze_event_handle_t> {
  std::shared_ptr<Signal> signal; ///< Shared with commands, which may outlive the event.
  explicit Event(bool isTimed) : signal(std::make_shared<Signal>(isTimed)) {}

  const std::shared_ptr<Signal> &timedSignal() const {
    require(signal->isTimed(), ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
            "the event's pool was made without ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP");
    return signal;
  }
};

} // namespace krn::driver::api
