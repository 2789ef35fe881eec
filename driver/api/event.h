// Events.
#pragma once

#include "driver/api/signal.h"

namespace krn::driver::api {

struct Event : Handled<Event, ze_event_handle_t> {
  std::shared_ptr<Signal> signal; ///< Shared with commands, which may outlive the event.
  explicit Event(Timing timing) : signal(std::make_shared<Signal>(timing)) {}
};

} // namespace krn::driver::api
