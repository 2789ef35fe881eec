// Nothing is compiled before a launch needs it, so a kernel whose first launch is long never has a generic variant.

#include "runtime/launch/dispatcher.h"

#include "runtime/launch/checks.h"
#include "runtime/launch/group_size.h"
#include "support/variables.h"

namespace krn::runtime {

static bool fits(const ir::Size3 &group, const ir::Size3 &global) {
  return global[0] % group[0] == 0 && global[1] % group[1] == 0 && global[2] % group[2] == 0;
}

Dispatcher::Dispatcher(KernelState &kernel, const std::shared_ptr<DeviceState> &device)
    : DeviceCode(device), kernel_(kernel), builder_(kernel, device), tunings_(kernel, *device) {
  policy_.emplace(kernel.info, kernel.summary(),
                  kernel.usesVariables() ? Specialise::Off : kernel.program.parts.specialise, device->info);
}

Dispatcher &Dispatcher::of(KernelState &kernel, const std::shared_ptr<DeviceState> &device) {
  return static_cast<Dispatcher &>(kernel.on(device, [&] { return std::make_unique<Dispatcher>(kernel, device); }));
}

Event Dispatcher::launch(Submitter &queue, Events after, const std::shared_ptr<KernelState> &owner, const Range &range,
                         std::span<const Operand> arguments) {
  const CallingLoader calling;
  Policy::Case *waiting = nullptr;
  Variant::Lease lease = choose(range, arguments, queue.timeline() ? Occasion::Launch : Occasion::Pressing, &waiting);
  auto submit = [&] {
    return queue.submit(after, [&](Slot &slot) {
      slot.resources.kept.push_back(owner);
      lease.append(slot, arguments);
    });
  };
  // The policy can only guess how often a loop runs. On the CPU the call runs the kernel, so the clock can tell it.
  if (!waiting || !kernel_.summary().hasLoops || device->info.type != DeviceType::Cpu)
    return submit();
  const auto start = std::chrono::steady_clock::now();
  Event event = submit();
  waiting->seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return event;
}

Geometry Dispatcher::prepare(const Range &range, std::span<const Operand> arguments) {
  return choose(range, arguments, Occasion::Rehearsal).geometry();
}

void Dispatcher::impose(const Tuning &tuning) {
  std::lock_guard lock(mutex_);
  imposed_ = tuning;
  policy_.emplace(kernel_.info, kernel_.summary(), kernel_.usesVariables() ? Specialise::Off : Specialise::EveryLaunch,
                  device->info);
}

Tuning Dispatcher::tuningFor(const ir::Size3 &globalSize) { return imposed_ ? *imposed_ : tunings_.find(globalSize); }

/// Settles a group size that the kernel can observe before any variant is chosen, as if the caller had given it. A
/// program that is only SPIR-V has one variant, so there the driver's suggestion does not change either.
Range Dispatcher::withGroupSize(const Range &range) {
  if (range.group.rank() || kernel_.info.requiredGroupSize.rank() || !kernel_.function ||
      !kernel_.summary().observesGroup)
    return range;
  const ir::Size3 global = range.global.padded();
  const std::optional<ir::Size3> tuned = tuningFor(global).groupSize;
  const auto [x, y, z] = tuned && fits(*tuned, global) ? *tuned : usualGroupSize(device->info, global);
  return range.inGroupsOf({x, y, z});
}

Variant::Lease Dispatcher::choose(const Range &given, std::span<const Operand> arguments, Occasion occasion,
                                  Policy::Case **waiting) {
  const DelayFork delayFork; // Once here is cheaper than once for each of the locks below.
  const Range range = withGroupSize(given);
  // An awkward size leaves the generic kernel groups of one, and perhaps more of them than the device allows.
  for (unsigned axis = 0; axis < range.global.rank(); ++axis)
    if (range.global[axis] > device->info.maxGroupCount[axis])
      occasion = Occasion::Pressing;
  Untold untold{kernel_.summary().usesWorkDim ? range.global.rank() : 0};
  const auto [x, y, z] = range.offset.padded(0);
  untold.farOffset = {x >> 32 << 32, y >> 32 << 32, z >> 32 << 32};
  if (untold.isFar())
    return generic(untold).lease(range.from({uint32_t(x), uint32_t(y), uint32_t(z)}));

  std::unique_lock lock(mutex_);
  Policy::Case *chosen = policy_->decide(range, arguments, occasion);
  Variant *ready = chosen ? chosen->variant : generic_[untold];
  if (waiting && !chosen)
    *waiting = policy_->latest();
  lock.unlock();
  if (!chosen)
    return (ready ? *ready : generic(untold)).lease(range);

  if (Variant *variant = ready ? ready : specialised(*chosen)) {
    try {
      return variant->lease(range);
    } catch (const DriverError &error) { // Its code may need too many registers for the caller's groups.
      giveUp(*chosen, error);
    }
  }
  return generic(untold).lease(range);
}

/// Null if it cannot be built.
Variant *Dispatcher::specialised(Policy::Case &chosen) {
  const Compiling compiling;
  std::lock_guard building(chosen.building);
  if (std::lock_guard lock(mutex_); chosen.variant || chosen.hasFailed)
    return chosen.variant;
  try {
    std::unique_ptr<Variant> variant = buildSpecialised(chosen.facts);
    std::lock_guard lock(mutex_);
    return chosen.variant = variants_.emplace_back(std::move(variant)).get();
  } catch (const std::exception &error) {
    giveUp(chosen, error);
    return nullptr;
  }
}

/// Called while `reason` is being handled. Those who tune or verify variants want the failure, not the generic kernel.
void Dispatcher::giveUp(Policy::Case &chosen, const std::exception &reason) {
  if (imposed_ || (kernel_.program.parts.specialise == Specialise::EveryLaunch && variables::isOn("KRN_VERIFY")))
    throw;
  std::lock_guard lock(mutex_);
  if (!std::exchange(chosen.hasFailed, true))
    failures_.push_back(std::string("a specialisation failed, so its launches run the generic kernel: ") +
                        reason.what() + "\n");
}

Variant &Dispatcher::generic(const Untold &untold) {
  const Compiling compiling;
  std::lock_guard building(buildingGeneric_);
  if (std::lock_guard lock(mutex_); generic_[untold])
    return *generic_[untold];
  std::unique_ptr<Variant> variant = builder_.generic(untold);

  std::lock_guard lock(mutex_);
  const char *reason = !kernel_.function         ? "the program is SPIR-V"
                       : kernel_.usesVariables() ? "it shares the program's variables with other launches"
                       : kernel_.program.parts.specialise == Specialise::Off ? "specialisation is off"
                       : untold.isFar()                                      ? "the offset has more than 32 bits"
                       : !failures_.empty()                                  ? "specialising it failed"
                       : policy_->isFull()                                   ? "the kernel has too many variants"
                                           : "the launch is short, and has not come often enough to pay for a variant";
  variant->explanation.insert(0, std::string("not specialised, because ") + reason + "\n");
  return *(generic_[untold] = variants_.emplace_back(std::move(variant)).get());
}

std::unique_ptr<Variant> Dispatcher::buildSpecialised(passes::LaunchFacts facts) {
  Tuning tuning = facts.globalSize ? tuningFor(*facts.globalSize) : Tuning();
  facts.coarsening = tuning.coarsening;
  if (tuning.groupSize && !facts.groupSize && fits(*tuning.groupSize, *facts.globalSize))
    facts.groupSize = tuning.groupSize;
  std::unique_ptr<Variant> variant = builder_.specialised(facts);

  if (tuning.groupSize && tuning.groupSize == facts.groupSize) {
    if (!variant->grid->groupSize && fits(*tuning.groupSize, variant->grid->globalSize))
      variant->grid->groupSize = tuning.groupSize;
    variant->explanation += "  groups of " + describeSize(*tuning.groupSize) + ", from krn tune\n";
  }
  if (tuning.coarsening)
    variant->explanation += "  coarsening by " + describeSize(*tuning.coarsening) + ", from krn tune\n";
  std::string size = facts.globalSize ? describeSize(*facts.globalSize, facts.dimensions) : "any number of";
  variant->explanation.insert(0, "specialised for " + size + " work-items\n");
  return variant;
}

std::string Dispatcher::explain() {
  std::lock_guard lock(mutex_);
  std::string text;
  const std::string heading = "kernel '" + kernel_.info.name + "' on " + device->info.name + ": ";
  for (const std::string &failure : failures_)
    text += heading + failure;
  for (const auto &variant : variants_)
    text += heading + variant->explanation;
  return text;
}

} // namespace krn::runtime
