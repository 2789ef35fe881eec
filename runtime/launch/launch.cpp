// From Queue::launch to a dispatcher: the checks, empty launches, and host arrays that the device cannot use in place.

#include "runtime/launch/checks.h"
#include "runtime/launch/dispatcher.h"
#include "runtime/launch/parts.h"
#include "runtime/memory/memory.h"
#include "runtime/queue/timeline.h"

#include <krn/capabilities.h>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>

namespace krn::runtime {
namespace {

using Operands = llvm::SmallVector<Operand, 24>;

Operands openChecked(KernelState &kernel, const DeviceState &device, const Range &range,
                     std::span<const Argument> arguments) {
  device.requireUsable();
  Operands operands;
  for (const Argument &argument : arguments)
    operands.push_back(Access::open(argument));
  checkArguments(kernel, device, operands);
  checkRange(kernel.info, device.info, range);
  return operands;
}

bool isEmpty(const Range &range) { return std::ranges::count(range.global.padded(), 0) != 0; }

/// Host arrays that overlap or meet, and so must share one copy on the device.
struct Cluster {
  uintptr_t begin, end;
  std::vector<size_t> members;
};

std::vector<Cluster> clustersOf(const KernelInfo &kernel, const Operands &operands) {
  // Spans that meet may be parts of one array, which the kernel steps across, if one copy can be aligned for both.
  auto continues = [&](const Cluster &cluster, size_t index) {
    const size_t last = cluster.members.back(), alignment = alignmentOf(kernel.parameters[index]);
    return operands[index].begin() == cluster.end && !operands[index].isWhole &&
           alignment == alignmentOf(kernel.parameters[last]) &&
           (operands[index].begin() - operands[last].begin()) % alignment == 0;
  };
  std::vector<size_t> arrays;
  for (size_t index = 0; index < operands.size(); ++index)
    if (operands[index].kind == Argument::Kind::HostArray && operands[index].bytes)
      arrays.push_back(index);
  std::ranges::sort(arrays, {}, [&](size_t index) { return operands[index].begin(); });
  std::vector<Cluster> clusters;
  for (size_t index : arrays) {
    if (clusters.empty() || (operands[index].begin() >= clusters.back().end && !continues(clusters.back(), index)))
      clusters.push_back({operands[index].begin(), 0, {}});
    clusters.back().end = std::max(clusters.back().end, operands[index].end());
    clusters.back().members.push_back(index);
  }
  return clusters;
}

/// Device memory for a cluster, placed so that its most demanding member is aligned.
Buffer<std::byte> allocateFor(const Queue &queue, const KernelInfo &kernel, const Operands &operands,
                              const Cluster &cluster) {
  auto alignment = [&](size_t index) { return alignmentOf(kernel.parameters[index]); };
  size_t strictest = std::ranges::max(cluster.members, {}, alignment), bytes = cluster.end - cluster.begin;
  size_t padding = (cluster.begin - operands[strictest].begin()) % alignment(strictest);
  return queue.allocate<std::byte>(padding + bytes).slice(padding, bytes);
}

/// Copies the host arrays to the device, launches, and copies back those that the kernel may have written.
Event launchOnCopies(const Queue &queue, const Kernel &kernel, const Range &range, std::span<const Argument> given,
                     const Operands &operands) {
  auto hostBytes = [](uintptr_t begin, uintptr_t end) {
    return std::span(reinterpret_cast<std::byte *>(begin), end - begin);
  };
  std::vector<Buffer<std::byte>> copies(operands.size());
  std::vector<Event> uploads;
  // If the launch is refused, the caller may free the arrays at once.
  auto finishUploads = llvm::make_scope_exit([&] {
    for (const Event &upload : uploads)
      if (const auto &command = Access::command(upload))
        KRN_ZE_RESULT(zeEventHostSynchronize, command->event, UINT64_MAX);
  });
  for (const Cluster &cluster : clustersOf(kernel.info(), operands)) {
    Buffer<std::byte> memory = allocateFor(queue, kernel.info(), operands, cluster);
    uploads.push_back(queue.copy(memory, hostBytes(cluster.begin, cluster.end)));
    for (size_t index : cluster.members)
      copies[index] = memory.slice(operands[index].begin() - cluster.begin, operands[index].bytes);
  }

  std::vector<Argument> arguments(given.begin(), given.end());
  for (size_t index = 0; index < operands.size(); ++index)
    if (operands[index].kind == Argument::Kind::HostArray)
      arguments[index] = copies[index];
  Event last = queue.after(uploads).launchList(kernel, range, arguments);
  finishUploads.release();

  for (size_t index = 0; index < operands.size(); ++index)
    if (const Operand &array = operands[index];
        copies[index].bytes() && !array.isConst && Access::state(kernel)->mayWrite(index))
      last = queue.after({last}).copy(hostBytes(array.begin(), array.end()), copies[index]);
  return last;
}

/// Calls `launch` for each launch that stands in for one with non-uniform groups. Returns false if the groups are
/// uniform.
bool forEachPart(const std::shared_ptr<KernelState> &kernel, const Range &range, std::span<const Argument> given,
                 llvm::function_ref<void(const Kernel &, const Range &, std::span<const Argument>)> launch) {
  const std::vector<LaunchPart> parts = partsOf(kernel->info, range);
  if (parts.empty())
    return false;
  if (!kernel->summary().observesGroup) { // Any groups will do.
    launch(Access::make<Kernel>(kernel), range.inGroupsOf({}), given);
    return true;
  }
  const Kernel partwise = Access::make<Kernel>(kernel->forParts());
  for (const LaunchPart &part : parts) {
    std::vector<Argument> arguments(given.begin(), given.end());
    arguments.push_back(Argument::value(&part.whole, partwise.info().parameters.back().type));
    launch(partwise, part.range, arguments);
  }
  return true;
}

} // namespace
} // namespace krn::runtime

namespace krn {

using namespace runtime;

Event Queue::launchList(const Kernel &kernel, const Range &range, std::span<const Argument> arguments) const {
  const std::shared_ptr<DeviceState> &device = state_->device;
  const std::shared_ptr<KernelState> state = kernelFor(Access::state(kernel), device);
  Operands operands = openChecked(*state, *device, range, arguments);
  if (isEmpty(range))
    return barrier();
  for (size_t index = 0; index < operands.size(); ++index)
    if (const Operand &array = operands[index];
        array.kind == Argument::Kind::HostArray && array.address &&
        (!device->info.usesHostArrays || array.begin() % alignmentOf(state->info.parameters[index]) != 0))
      return launchOnCopies(*this, Access::make<Kernel>(state), range, arguments, operands);
  std::optional<Event> last;
  if (forEachPart(state, range, arguments,
                  [&](const auto &...part) { last = (last ? after({*last}) : *this).launchList(part...); }))
    return *last;
  return Dispatcher::of(*state, device).launch(*state_, after_, state, range, operands);
}

uint32_t subGroupSize(const Kernel &kernel, const Device &device) {
  return Dispatcher::of(*kernelFor(Access::state(kernel), Access::state(device)), Access::state(device)).subGroupSize();
}

Size Queue::prepare(const Kernel &kernel, const Range &range, std::span<const Argument> arguments) const {
  const std::shared_ptr<KernelState> owner = kernelFor(Access::state(kernel), state_->device);
  KernelState &state = *owner;
  Operands operands = openChecked(state, *state_->device, range, arguments);
  if (isEmpty(range))
    return range.group.rank() ? range.group : Size(1, 1, 1);
  if (forEachPart(owner, range, arguments, [&](const auto &...part) { prepare(part...); }))
    return withRank((range.group.rank() ? range.group : state.info.requiredGroupSize).padded(), 3);
  ir::Size3 group = Dispatcher::of(state, state_->device).prepare(range, operands);
  return {group[0], group[1], group[2]};
}

} // namespace krn
