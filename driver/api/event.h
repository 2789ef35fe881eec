// Events.
#pragma once

#include "driver/api/signal.h"

namespace krn::driver::api {

struct Event : Handled<Event, ze_event_handle_t> {
  std::shared_ptr<Signal> signal; ///< Shared with commands, which may outlive the event.
  ze_event_pool_handle_t pool;
  ze_event_desc_t description;
  Event(Timing timing, ze_event_pool_handle_t pool, const ze_event_desc_t &description)
      : signal(std::make_shared<Signal>(timing)), pool(pool), description(description) {}
};

} // namespace krn::driver::api
