// Recording commands into a regular command list, which the user never sees and so cannot forget to close.

#include "runtime/queue/recording.h"

#include "runtime/queue/timeline.h"

#include <utility>

namespace krn::runtime {
namespace {

class Recorder final : public Submitter {
public:
  explicit Recorder(Timeline &owner)
      : Submitter(owner.device), recording_(std::make_shared<RecordingState>(
                                     RecordingState{device, owner.weak_from_this(), {}, createList(*device)})) {}

  Event submit(Events after, llvm::function_ref<void(Slot &)> append, CommandKind /*kind*/) override {
    device->requireUsable();
    std::lock_guard lock(mutex_);
    if (!recording_)
      throw Error("this queue made a recording, which has ended");
    for (const Event &event : after)
      if (Access::command(event))
        throw Error("a recorded command cannot wait for an event: use `queue.after(events).replay(recording)`");
    Slot slot{recording_->list.get(), nullptr, 0, nullptr, recording_->resources};
    append(slot);
    KRN_ZE(zeCommandListAppendBarrier, slot.list, nullptr, 0, nullptr);
    return {};
  }

  std::shared_ptr<RecordingState> finish() {
    std::lock_guard lock(mutex_);
    KRN_ZE(zeCommandListClose, recording_->list.get());
    return std::exchange(recording_, nullptr);
  }

private:
  ForkSafeMutex mutex_;
  std::shared_ptr<RecordingState> recording_;
};

} // namespace

OwnedList createList(DeviceState &device) {
  ze_command_list_desc_t description{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, nullptr, device.computeOrdinal};
  OwnedList list;
  KRN_ZE(zeCommandListCreate, device.context(), device.handle, &description, Into(list));
  return list;
}

} // namespace krn::runtime

namespace krn {

using namespace runtime;

Recording Queue::record(const std::function<void(const Queue &)> &commands) const {
  auto recorder = std::make_shared<Recorder>(runningTimeline(*this, "another recording"));
  commands(Queue(recorder));
  return Access::make<Recording>(recorder->finish());
}

Event Queue::replay(const Recording &recording) const {
  return runningTimeline(*this, "a replay").replay(after_, Access::state(recording));
}

} // namespace krn
