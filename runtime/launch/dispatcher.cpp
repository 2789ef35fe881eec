// Nothing is compiled before a launch needs it, so a kernel whose first launch is long never has a generic variant.

#include "runtime/launch/dispatcher.h"

#include "runtime/launch/checks.h"

namespace krn::runtime {

static bool fits(const ir::Size3 &group, const ir::Size3 &global) {
  return global[0] % group[0] == 0 && global[1] % group[1] == 0 && global[2] % group[2] == 0;
}

Dispatcher::Dispatcher(KernelState &kernel, const std::shared_ptr<DeviceState> &device)
    : DeviceCode(device), kernel_(kernel), builder_(kernel, device) {
  policy_.emplace(kernel.info, kernel.summary(), kernel.program.parts.specialise);
}

Dispatcher &Dispatcher::of(KernelState &kernel, const std::shared_ptr<DeviceState> &device) {
  return static_cast<Dispatcher &>(kernel.on(device, [&] { return std::make_unique<Dispatcher>(kernel, device); }));
}

Event Dispatcher::launch(Submitter &queue, Events after, const std::shared_ptr<KernelState> &owner, const Range &range,
                         std::span<const Operand> arguments) {
  std::lock_guard lock(mutex_);
  const Range tuned = withTunedGroup(range);
  Variant &variant = choose(tuned, arguments, queue.timeline() ? Occasion::Launch : Occasion::Pressing);
  return queue.submit(after, [&](Slot &slot) {
    slot.resources.kept.push_back(owner);
    variant.append(slot, tuned, arguments);
  });
}

Geometry Dispatcher::prepare(const Range &range, std::span<const Operand> arguments) {
  std::lock_guard lock(mutex_);
  const Range tuned = withTunedGroup(range);
  return choose(tuned, arguments, Occasion::Rehearsal).geometry(tuned);
}

void Dispatcher::impose(const Tuning &tuning) {
  std::lock_guard lock(mutex_);
  imposed_ = tuning;
  policy_.emplace(kernel_.info, kernel_.summary(), Specialise::EveryLaunch);
}

Tuning Dispatcher::tuningFor(const ir::Size3 &globalSize) {
  constexpr size_t MaxLookUps = 64; // a size that never repeats must not cost a visit to the disk each time
  if (imposed_)
    return *imposed_;
  if (auto known = tunings_.find(globalSize); known != tunings_.end())
    return known->second;
  if (tunings_.size() == MaxLookUps)
    return {};
  return tunings_[globalSize] = loadTuning(kernel_, *device, globalSize);
}

/// Where the kernel can observe a group size that the caller left open, a tuned one is as if the caller had given it.
Range Dispatcher::withTunedGroup(const Range &range) {
  if (range.group.rank() || kernel_.info.requiredGroupSize.rank() || !kernel_.summary().observesGroup ||
      kernel_.program.parts.specialise == Specialise::Off)
    return range;
  std::optional<ir::Size3> group = tuningFor(range.global.padded()).groupSize;
  return group && fits(*group, range.global.padded()) ? range.inGroupsOf({(*group)[0], (*group)[1], (*group)[2]})
                                                      : range;
}

Variant &Dispatcher::choose(const Range &range, std::span<const Operand> arguments, Occasion occasion) {
  // An awkward size leaves the generic kernel groups of one, and perhaps more of them than the device allows.
  for (unsigned axis = 0; axis < range.global.rank(); ++axis)
    if (range.global[axis] > device->info.maxGroupCount[axis])
      occasion = Occasion::Pressing;
  if (Policy::Case *chosen = policy_->decide(range, arguments, occasion)) {
    if (!chosen->variant)
      chosen->variant = &addSpecialised(chosen->facts);
    return *chosen->variant;
  }
  unsigned dimensions = kernel_.summary().usesWorkDim ? range.global.rank() : 0;
  if (!generic_[dimensions])
    generic_[dimensions] = &addGeneric(dimensions);
  return *generic_[dimensions];
}

Variant &Dispatcher::addGeneric(unsigned dimensions) {
  Variant &variant = *variants_.emplace_back(builder_.generic(dimensions));
  const char *reason = !kernel_.function                                     ? "the program is SPIR-V"
                       : kernel_.program.parts.specialise == Specialise::Off ? "specialisation is off"
                       : policy_->isFull()                                   ? "the kernel has too many variants"
                                           : "the launch is short, and has not recurred";
  variant.explanation.insert(0, std::string("not specialised, because ") + reason + "\n");
  return variant;
}

Variant &Dispatcher::addSpecialised(passes::LaunchFacts facts) {
  Tuning tuning = facts.globalSize ? tuningFor(*facts.globalSize) : Tuning();
  facts.coarsening = tuning.coarsening;
  if (tuning.groupSize && !facts.groupSize && fits(*tuning.groupSize, *facts.globalSize))
    facts.groupSize = tuning.groupSize;
  Variant &variant = *variants_.emplace_back(builder_.specialised(facts));

  if (tuning.groupSize && tuning.groupSize == facts.groupSize) {
    if (!variant.grid->groupSize && fits(*tuning.groupSize, variant.grid->globalSize))
      variant.grid->groupSize = tuning.groupSize;
    variant.explanation += "  groups of " + describeSize(*tuning.groupSize) + ", from krn tune\n";
  }
  if (tuning.coarsening)
    variant.explanation += "  coarsening by " + describeSize(*tuning.coarsening) + ", from krn tune\n";
  std::string size = facts.globalSize ? describeSize(*facts.globalSize, facts.dimensions) : "any number of";
  variant.explanation.insert(0, "specialised for " + size + " work-items\n");
  return variant;
}

std::string Dispatcher::explain() {
  std::lock_guard lock(mutex_);
  std::string text;
  for (const auto &variant : variants_)
    text += "kernel '" + kernel_.info.name + "' on " + device->info.name + ": " + variant->explanation;
  return text;
}

} // namespace krn::runtime
