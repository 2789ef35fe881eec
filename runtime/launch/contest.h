// The specialised variant for launches with the same facts. It starts as the candidate that the estimate prefers. Once
// that has run long enough, the runners-up are built one by one and meet it in a duel, and the winner goes to the
// cache.
#pragma once

#include "runtime/launch/duel.h"
#include "runtime/launch/policy.h"
#include "runtime/launch/tuning.h"
#include "runtime/launch/variant_builder.h"

namespace krn::runtime {

/// Safe to use from several threads.
class Contest {
public:
  /// Without rivals, the first variant stays.
  enum class Rivals : uint8_t { None, RunnersUp };

  Contest(VariantBuilder &builder, passes::LaunchFacts facts, Tuning tuning, Rivals rivals);

  struct Turn {
    std::shared_ptr<Variant> variant; ///< Null if there is none yet, or never will be.
    bool isTimed = false;             ///< `record` wants to hear of the launch.
    bool hasFailed = false;
  };
  /// Who runs the next launch. Only an ordinary one takes part in a duel.
  Turn next(Occasion occasion);
  void record(const Variant &variant, double seconds);
  /// Gives up on a variant that cannot be launched.
  void withdraw(const Variant &variant, const std::exception &reason);

  /// Builds the first variant, unless that has been tried. Rethrows a failure, the first time.
  void open();
  /// True when there is something to build or to store that nobody has been asked to. The caller then owes an
  /// `advance`.
  bool claimWork();
  void advance() noexcept;

  std::string explain(const std::string &heading);

private:
  passes::LaunchFacts factsFor(const passes::Candidate &candidate) const;
  std::optional<passes::Candidate> nextRival();
  void challenge();
  void judge(Duel::Side winner);

  VariantBuilder &builder_;
  const passes::LaunchFacts facts_;
  const Tuning tuning_;
  const Rivals rivals_;
  std::mutex opening_;

  ForkSafeMutex mutex_; // Guards what follows, and is never held while compiling.
  std::shared_ptr<Variant> holder_, rival_;
  Standing standing_;
  passes::Candidate rivalCandidate_;
  Duel duel_;
  double credit_ = 0; ///< The seconds that may be spent on rivals.
  bool hasVerdictToStore_ = false;
  std::optional<uint32_t> claimedIn_; ///< The `forkCount` of the process that owes an `advance`.
  std::string failure_;
};

} // namespace krn::runtime
