// zeCommandQueue* and zeFence*.
#include "driver/api/command_list.h"
#include "driver/api/context.h"
#include "driver/api/tables.h"

namespace krn::driver::api {
namespace {

class CommandQueue : public Handled<CommandQueue, ze_command_queue_handle_t> {
public:
  CommandQueue(DeviceObject &device, const ze_command_queue_desc_t *description) : engine_(device, description) {
    end_->arm({});
  }

  uint32_t ordinal() const { return engine_.ordinal(); }

  void execute(std::span<ze_command_list_handle_t> lists, const std::shared_ptr<Signal> &fence) {
    std::vector<Command> commands;
    for (ze_command_list_handle_t list : lists)
      std::ranges::copy(CommandList::of(list).commandsFor(engine_.device()), std::back_inserter(commands));
    if (fence) {
      fence->clear();
      commands.push_back({.signal = fence});
    }
    const auto end = std::make_shared<Signal>();
    commands.push_back({.signal = end});
    {
      const std::lock_guard inTurn(*submission_);
      end->promise();
      setEnd(end);
      engine_.submit(commands);
    }
    if (engine_.isSynchronous())
      end->wait(Forever);
  }

  bool synchronize(uint64_t timeout) {
    std::unique_lock lock(endMutex_);
    const std::shared_ptr<Signal> end = end_;
    lock.unlock();
    return end->wait(timeout);
  }

private:
  void setEnd(const std::shared_ptr<Signal> &end) {
    const std::lock_guard lock(endMutex_);
    end_ = end;
  }

  Engine engine_;
  PerProcess<std::mutex>
      submission_; ///< Keeps `end_` the last. Held while the CPU runs a list, so a wait must not take it.
  ForkSafeMutex endMutex_;
  std::shared_ptr<Signal> end_ = std::make_shared<Signal>();
};

struct Fence : Handled<Fence, ze_fence_handle_t> {
  const CommandQueue *queue;
  std::shared_ptr<Signal> signal = std::make_shared<Signal>();

  Fence(const CommandQueue &queue, ze_fence_flags_t flags) : queue(&queue) {
    if (flags & ZE_FENCE_FLAG_SIGNALED)
      signal->arm({});
  }
};

void createQueue(ze_context_handle_t context, ze_device_handle_t device, const ze_command_queue_desc_t *description,
                 ze_command_queue_handle_t *queue) {
  CommandQueue::create(queue, Context::of(context).device(device), description);
}

void execute(ze_command_queue_handle_t handle, uint32_t count, ze_command_list_handle_t *lists,
             ze_fence_handle_t fence) {
  CommandQueue &queue = CommandQueue::of(handle);
  require(count != 0, ZE_RESULT_ERROR_INVALID_SIZE, "there are no command lists");
  require(!fence || Fence::of(fence).queue == &queue, ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
          "the fence belongs to another queue");
  queue.execute({nonNull(lists), count}, fence ? Fence::of(fence).signal : nullptr);
}

bool synchronize(ze_command_queue_handle_t queue, uint64_t timeout) {
  return CommandQueue::of(queue).synchronize(timeout);
}

void getOrdinal(ze_command_queue_handle_t queue, uint32_t *out) { *nonNull(out) = CommandQueue::of(queue).ordinal(); }

void getIndex(ze_command_queue_handle_t queue, uint32_t *out) {
  CommandQueue::of(queue);
  *nonNull(out) = 0;
}

void createFence(ze_command_queue_handle_t queue, const ze_fence_desc_t *description, ze_fence_handle_t *fence) {
  requireAtMost(nonNull(description)->flags, ZE_FENCE_FLAG_SIGNALED);
  Fence::create(fence, CommandQueue::of(queue), description->flags);
}

bool waitForFence(ze_fence_handle_t fence, uint64_t timeout) { return Fence::of(fence).signal->wait(timeout); }
bool queryFence(ze_fence_handle_t fence) { return waitForFence(fence, 0); }
void resetFence(ze_fence_handle_t fence) { Fence::of(fence).signal->clear(); }

} // namespace

void fill(ze_command_queue_dditable_t &table) {
  KRN_ENTRY(table, CommandQueue, Create, createQueue);
  KRN_ENTRY(table, CommandQueue, Destroy, CommandQueue::destroy);
  KRN_ENTRY(table, CommandQueue, ExecuteCommandLists, execute);
  KRN_ENTRY(table, CommandQueue, Synchronize, synchronize);
  KRN_LATER_ENTRY(table.pfnSynchronize, 1, 9, zeCommandQueueGetOrdinal, getOrdinal);
  KRN_LATER_ENTRY(table.pfnSynchronize, 2, 9, zeCommandQueueGetIndex, getIndex);
}

void fill(ze_fence_dditable_t &table) {
  KRN_ENTRY(table, Fence, Create, createFence);
  KRN_ENTRY(table, Fence, Destroy, Fence::destroy);
  KRN_ENTRY(table, Fence, HostSynchronize, waitForFence);
  KRN_ENTRY(table, Fence, QueryStatus, queryFence);
  KRN_ENTRY(table, Fence, Reset, resetFence);
}

} // namespace krn::driver::api
