// One kernel on one device: its variants, and the choice among them for each launch.
#pragma once

#include "runtime/launch/contest.h"
#include "runtime/launch/generic_variants.h"
#include "runtime/launch/policy.h"

namespace krn::runtime {

class Dispatcher final : public DeviceCode {
public:
  Dispatcher(KernelState &kernel, const std::shared_ptr<DeviceState> &device);
  static Dispatcher &of(KernelState &kernel, const std::shared_ptr<DeviceState> &device);

  /// The launch has been checked, and is not empty. `owner` keeps the kernel alive.
  Event launch(Submitter &queue, Events after, const std::shared_ptr<KernelState> &owner, const Range &range,
               std::span<const Operand> arguments);
  /// Compiles what `launch` would, and gives the size of its groups: as the kernel sees them, if it can.
  ir::Size3 prepare(const Range &range, std::span<const Operand> arguments);
  /// From now on every launch is specialised, with `tuning` in place of any stored one. No launch may be under way.
  void impose(const Tuning &tuning);
  uint32_t subGroupSize() { return generics_.get({}, reasonForGeneric({}), Finish::Optimised)->subGroupSize; }
  std::string explain() override;

private:
  struct Choice {
    Variant::Lease lease;
    Policy::Case *waiting = nullptr;  ///< The launch's case, if that has yet to earn a variant.
    std::shared_ptr<Contest> contest; ///< Set if it may have work to do.
    bool isTimed = false;             ///< For one of those two.
  };

  Tuning tuningFor(const ir::Size3 &globalSize);
  Range withGroupSize(const Range &range);
  Choice choose(const Range &given, std::span<const Operand> arguments, Occasion occasion);
  std::shared_ptr<Contest> contestFor(const passes::LaunchFacts &facts);
  void record(const Choice &choice, double seconds, const Event &event, const std::shared_ptr<KernelState> &owner);
  bool isCpu() const { return device->info.type == DeviceType::Cpu; }
  bool wantsFailures() const;
  const char *reasonForGeneric(const Untold &untold);

  KernelState &kernel_;
  VariantBuilder builder_;
  Tunings tunings_;
  std::optional<Tuning> imposed_;
  const bool adapts_;
  const double draftSlowdown_;
  GenericVariants generics_;

  ForkSafeMutex mutex_; // Guards what follows, and is never held while compiling or launching.
  std::optional<Policy> policy_;
};

} // namespace krn::runtime
