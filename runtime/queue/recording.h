// What stands behind a Recording: a closed command list, and all that its commands need.
#pragma once

#include "runtime/queue/submitter.h"

namespace krn::runtime {

struct RecordingState {
  std::shared_ptr<DeviceState> device;
  std::weak_ptr<Timeline> owner;
  Resources resources;
  OwnedList list;
};

OwnedList createList(DeviceState &device);

} // namespace krn::runtime
