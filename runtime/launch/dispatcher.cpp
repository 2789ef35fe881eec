// Nothing is compiled before a launch needs it, so a kernel whose first launch is long never has a generic variant.
// Once there is one, short launches on the CPU go on running it while their own variant is compiled in the background.

#include "runtime/launch/dispatcher.h"

#include "passes/utilities/work_bound.h"
#include "runtime/launch/background.h"
#include "runtime/launch/group_size.h"
#include "support/variables.h"

namespace krn::runtime {
namespace {

constexpr uint64_t LargeKernel = 2000; ///< With more instructions, compiling well takes over a third of a second.
constexpr double LongWorkItem = 1e7;   ///< In instructions. One that might run more is no work for a draft.
constexpr double DraftSlowdown = 30;   ///< A draft is neither optimised nor vectorised.
constexpr double DraftPatience = 4; ///< Drafts are replaced once they have run for this many times a variant's price.

/// Whether the kernel's launches are timed, and its code changed in the background. The owner of an adopted context may
/// destroy it at any time, so there nothing may be left running.
bool adapts(const KernelState &kernel, const DeviceState &device) {
  return device.isOurs() && !device.isAdopted && kernel.function &&
         kernel.program.parts.specialise == Specialise::Auto && !variables::number("KRN_CPU_WIDTH");
}

/// How many times as long a draft might take as the policy expects of the kernel; 1 if there is to be no draft. A
/// launch cannot change its code once it has begun, so a kernel that might run for any length of time gets none.
double draftSlowdownOf(KernelState &kernel) {
  const uint64_t size = kernel.summary().instructions;
  if (size <= LargeKernel || kernel.usesVariables())
    return 1;
  const double most = passes::mostInstructionsOf(*kernel.function);
  return most > LongWorkItem ? 1 : DraftSlowdown * std::max(1.0, most / double(size));
}

} // namespace

Dispatcher::Dispatcher(KernelState &kernel, const std::shared_ptr<DeviceState> &device)
    : DeviceCode(device), kernel_(kernel), builder_(kernel, device), tunings_(kernel, *device),
      adapts_(adapts(kernel, *device)), draftSlowdown_(adapts_ && isCpu() ? draftSlowdownOf(kernel) : 1),
      generics_(builder_, draftSlowdown_ > 1 ? Finish::Draft : Finish::Optimised) {
  policy_.emplace(kernel.info, kernel.summary(),
                  kernel.usesVariables() ? Specialise::Off : kernel.program.parts.specialise, device->info);
}

Dispatcher &Dispatcher::of(KernelState &kernel, const std::shared_ptr<DeviceState> &device) {
  return static_cast<Dispatcher &>(kernel.on(device, [&] { return std::make_unique<Dispatcher>(kernel, device); }));
}

Event Dispatcher::launch(Submitter &queue, Events after, const std::shared_ptr<KernelState> &owner, const Range &range,
                         std::span<const Operand> arguments) {
  const CallingLoader calling;
  Choice choice = choose(range, arguments, queue.timeline() ? Occasion::Launch : Occasion::Pressing);
  using Clock = std::chrono::steady_clock;
  // On the CPU the call runs the kernel, unless that has to wait for something. A GPU reports the time later.
  const bool isTimed = isCpu() && (choice.isTimed || choice.lease.variant().isDraft);
  const bool isMeasured = !isCpu() && choice.isTimed;
  const Clock::time_point start = isTimed ? Clock::now() : Clock::time_point();
  auto append = [&](Slot &slot) {
    slot.resources.kept.push_back(owner);
    choice.lease.append(slot, arguments);
    if (isMeasured)
      slot.resources.onMeasured = std::bind_front(&Contest::record, choice.contest, std::cref(choice.lease.variant()));
  };
  Event event = queue.submit(after, append, isMeasured ? CommandKind::Measured : CommandKind::Plain);
  if (isTimed)
    record(choice, std::chrono::duration<double>(Clock::now() - start).count(), event, owner);
  if (choice.contest && choice.contest->claimWork())
    runInBackground([owner, contest = choice.contest] { contest->advance(); });
  return event;
}

void Dispatcher::record(const Choice &choice, double seconds, const Event &event,
                        const std::shared_ptr<KernelState> &owner) {
  if (choice.waiting)
    choice.waiting->seconds += seconds;
  else if (choice.isTimed && event.isDone())
    choice.contest->record(choice.lease.variant(), seconds);
  if (choice.lease.variant().isDraft && generics_.recordDraft(seconds, DraftPatience * policy_->basePrice()))
    runInBackground([owner, this] { generics_.replaceDrafts(); });
}

ir::Size3 Dispatcher::prepare(const Range &given, std::span<const Operand> arguments) {
  const Range range = withGroupSize(given);
  const ir::Size3 launched = choose(range, arguments, Occasion::Rehearsal).lease.geometry().groupSize;
  if (!kernel_.function || !kernel_.summary().observesGroup)
    return launched;
  return (range.group.rank() ? range.group : kernel_.info.requiredGroupSize)
      .padded(); // A variant may merge work-items.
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
  const auto [x, y, z] = tuned && divides(*tuned, global) ? *tuned : usualGroupSize(device->info, global);
  return range.inGroupsOf({x, y, z});
}

Dispatcher::Choice Dispatcher::choose(const Range &given, std::span<const Operand> arguments, Occasion occasion) {
  const DelayFork delayFork; // Once here is cheaper than once for each of the locks below.
  const Range range = withGroupSize(given);
  // An awkward size leaves the generic kernel groups of one, and perhaps more of them than the device allows.
  for (unsigned axis = 0; axis < range.global.rank(); ++axis)
    if (range.global[axis] > device->info.maxGroupCount[axis])
      occasion = Occasion::Pressing;
  Untold untold{kernel_.summary().usesWorkDim ? range.global.rank() : 0};
  const auto [x, y, z] = range.offset.padded(0);
  untold.farOffset = {x >> 32 << 32, y >> 32 << 32, z >> 32 << 32};
  const std::shared_ptr<Variant> ready = generics_.ready(untold);
  auto leaseGeneric = [&](const Range &launched) {
    return (ready ? ready : generics_.get(untold, reasonForGeneric(untold)))->lease(launched);
  };
  if (untold.isFar())
    return {leaseGeneric(range.from({uint32_t(x), uint32_t(y), uint32_t(z)}))};

  std::unique_lock lock(mutex_);
  Policy::Case *chosen = policy_->decide(range, arguments, occasion, generics_.hasDrafts() ? draftSlowdown_ : 1);
  if (!chosen) {
    Policy::Case *waiting = policy_->latest();
    lock.unlock();
    // The policy can only guess how often a loop runs.
    return {
        .lease = leaseGeneric(range), .waiting = waiting, .isTimed = waiting && kernel_.summary().hasLoops && isCpu()};
  }
  if (!chosen->contest)
    chosen->contest = contestFor(chosen->facts);
  const std::shared_ptr<Contest> contest = chosen->contest;
  const bool waits =
      !ready || occasion != Occasion::Launch || !adapts_ || !isCpu() || imposed_ || policy_->isWorthWaitingFor(*chosen);
  lock.unlock();

  Contest::Turn turn = contest->next(occasion);
  try {
    if (!turn.variant && !turn.hasFailed && waits) {
      contest->open();
      turn = contest->next(occasion);
    }
    if (turn.variant)
      return {
          .lease = turn.variant->lease(range), .contest = turn.isTimed ? contest : nullptr, .isTimed = turn.isTimed};
  } catch (const std::exception &reason) {
    if (wantsFailures())
      throw;
    if (turn.variant) // Its code may need too many registers for the caller's groups.
      contest->withdraw(*turn.variant, reason);
  }
  return {.lease = leaseGeneric(range), .contest = turn.hasFailed ? nullptr : contest};
}

std::shared_ptr<Contest> Dispatcher::contestFor(const passes::LaunchFacts &facts) {
  const Tuning tuning = facts.globalSize ? tuningFor(*facts.globalSize) : Tuning();
  const bool measures = adapts_ && !imposed_ && tuning == Tuning();
  return std::make_shared<Contest>(builder_, facts, tuning,
                                   measures ? Contest::Rivals::RunnersUp : Contest::Rivals::None);
}

/// Those who tune or verify variants want the failure, not the generic kernel.
bool Dispatcher::wantsFailures() const {
  return imposed_ || (kernel_.program.parts.specialise == Specialise::EveryLaunch && variables::isOn("KRN_VERIFY"));
}

const char *Dispatcher::reasonForGeneric(const Untold &untold) {
  const std::lock_guard lock(mutex_);
  const Policy::Case *latest = policy_->latest();
  return !kernel_.function                                     ? "the program is SPIR-V"
         : kernel_.usesVariables()                             ? "it shares the program's variables with other launches"
         : kernel_.program.parts.specialise == Specialise::Off ? "specialisation is off"
         : untold.isFar()                                      ? "the offset has more than 32 bits"
         : latest && latest->hasEarned                         ? "specialising it failed"
         : policy_->isFull() ? "the kernel has too many variants"
                             : "the launch is short, and has not come often enough to pay for a variant";
}

std::string Dispatcher::explain() {
  const std::string heading = "kernel '" + kernel_.info.name + "' on " + device->info.name + ": ";
  std::string text = generics_.explain(heading);
  const std::lock_guard lock(mutex_);
  for (const Policy::Case &each : policy_->cases())
    text += each.contest ? each.contest->explain(heading) : "";
  return text;
}

} // namespace krn::runtime
