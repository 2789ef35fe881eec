// One kernel on one device: its variants, and the choice among them for each launch.
#pragma once

#include "runtime/launch/policy.h"
#include "runtime/launch/tuning.h"
#include "runtime/launch/variant_builder.h"

namespace krn::runtime {

class Dispatcher final : public DeviceCode {
public:
  Dispatcher(KernelState &kernel, const std::shared_ptr<DeviceState> &device);
  static Dispatcher &of(KernelState &kernel, const std::shared_ptr<DeviceState> &device);

  /// The launch has been checked, and is not empty. `owner` keeps the kernel alive.
  Event launch(Submitter &queue, Events after, const std::shared_ptr<KernelState> &owner, const Range &range,
               std::span<const Operand> arguments);
  /// Compiles what `launch` would, and says how that would run.
  Geometry prepare(const Range &range, std::span<const Operand> arguments);
  /// From now on every launch is specialised, with `tuning` in place of any stored one. No launch may be under way.
  void impose(const Tuning &tuning);
  uint32_t subGroupSize() { return generic({}).subGroupSize; }
  std::string explain() override;

private:
  Tuning tuningFor(const ir::Size3 &globalSize);
  Range withGroupSize(const Range &range);
  /// `waiting` gets the launch's case, if that has yet to earn a variant.
  Variant::Lease choose(const Range &given, std::span<const Operand> arguments, Occasion occasion,
                        Policy::Case **waiting = nullptr);
  Variant *specialised(Policy::Case &chosen);
  void giveUp(Policy::Case &chosen, const std::exception &reason);
  Variant &generic(const Untold &untold);
  std::unique_ptr<Variant> buildSpecialised(passes::LaunchFacts facts);

  KernelState &kernel_;
  VariantBuilder builder_;
  Tunings tunings_;
  std::optional<Tuning> imposed_;
  std::mutex buildingGeneric_;

  ForkSafeMutex mutex_; // Guards what follows, and is never held while compiling or launching.
  std::optional<Policy> policy_;
  std::map<Untold, Variant *> generic_;
  std::vector<std::unique_ptr<Variant>> variants_;
  std::vector<std::string> failures_;
};

} // namespace krn::runtime
