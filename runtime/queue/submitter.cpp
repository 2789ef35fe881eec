// What running and recording have in common.

#include "runtime/queue/submitter.h"

namespace krn::runtime {

void Resources::keep(const Operand &operand) {
  if (operand.allocation)
    kept.push_back(*operand.allocation);
  else if (operand.image)
    kept.push_back(*operand.image);
}

FaultBuffer &Resources::addFaultBuffer(const std::shared_ptr<DeviceState> &device, size_t parameters) {
  if (!spareFaultBuffer || !spareFaultBuffer->hasRoomFor(parameters))
    spareFaultBuffer = std::make_shared<FaultBuffer>(device, parameters);
  return *faultBuffers.emplace_back(std::move(spareFaultBuffer));
}

Event Submitter::barrier(Events after) {
  auto append = [](Slot &slot) {
    // A barrier that has a wait list need not wait for anything else.
    if (slot.waitCount)
      KRN_ZE(zeCommandListAppendWaitOnEvents, slot.list, slot.waitCount, slot.waits);
    KRN_ZE(zeCommandListAppendBarrier, slot.list, slot.signal, 0, nullptr);
  };
  return submit(after, append, CommandKind::Barrier);
}

Timeline &runningTimeline(const Queue &queue, const char *action) {
  if (Timeline *timeline = Access::state(queue)->timeline())
    return *timeline;
  throw Error(std::string(action) + " cannot be part of a recording");
}

} // namespace krn::runtime
