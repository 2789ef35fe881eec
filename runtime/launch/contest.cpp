// Each launch earns the contest a share of its time as credit. Compiling a rival and running a slower one use it up.

#include "runtime/launch/contest.h"

#include "runtime/launch/checks.h"
#include "runtime/launch/group_size.h"

#include <llvm/Support/FormatVariadic.h>

namespace krn::runtime {

static constexpr double ShareForRivals = 0.1;
/// In seconds. A shorter launch is mostly overhead, which the clock adds to and no rival can cut.
static constexpr double ShortestOnCpu = 5e-6, ShortestOnGpu = 50e-6;

Contest::Contest(VariantBuilder &builder, passes::LaunchFacts facts, Tuning tuning, Rivals rivals)
    : builder_(builder), facts_(std::move(facts)), tuning_(tuning), rivals_(rivals) {}

passes::LaunchFacts Contest::factsFor(const passes::Candidate &candidate) const {
  passes::LaunchFacts facts = facts_;
  facts.candidate = candidate;
  if (tuning_.groupSize && !facts.groupSize && divides(*tuning_.groupSize, *facts.globalSize))
    facts.groupSize = tuning_.groupSize;
  return facts;
}

void Contest::open() {
  const Compiling compiling;
  const std::lock_guard opening(opening_);
  if (const std::lock_guard lock(mutex_); holder_ || !failure_.empty())
    return;
  try {
    Standing standing;
    const passes::LaunchFacts facts = factsFor(tuning_.candidate);
    std::shared_ptr<Variant> variant = builder_.specialised(facts, standing);
    if (tuning_.groupSize && tuning_.groupSize == facts.groupSize && !variant->grid->groupSize &&
        divides(*tuning_.groupSize, variant->grid->globalSize))
      variant->grid->groupSize = tuning_.groupSize;
    if (rivals_ == Rivals::None)
      standing.runnersUp.clear();
    const std::lock_guard lock(mutex_);
    holder_ = std::move(variant);
    standing_ = std::move(standing);
  } catch (const std::exception &reason) {
    const std::lock_guard lock(mutex_);
    failure_ = reason.what();
    throw;
  }
}

Contest::Turn Contest::next(Occasion occasion) {
  const std::lock_guard lock(mutex_);
  const bool isTimed = occasion == Occasion::Launch && holder_ && (rival_ || !standing_.runnersUp.empty());
  return {.variant = isTimed && rival_ && duel_.next() == Duel::Rival ? rival_ : holder_,
          .isTimed = isTimed,
          .hasFailed = !failure_.empty()};
}

void Contest::record(const Variant &variant, double seconds) {
  const std::lock_guard lock(mutex_);
  credit_ += ShareForRivals * seconds;
  if (seconds < (builder_.device().type == DeviceType::Cpu ? ShortestOnCpu : ShortestOnGpu))
    standing_.runnersUp.clear();
  if (!rival_ || (&variant != holder_.get() && &variant != rival_.get()))
    return;
  duel_.record(&variant == rival_.get() ? Duel::Rival : Duel::Holder, seconds);
  if (const std::optional<Duel::Side> winner = duel_.winner())
    judge(*winner);
}

void Contest::judge(Duel::Side winner) {
  standing_.verdicts += llvm::formatv("  measured: {0} took {1:F2} of the time, and {2}\n", rivalCandidate_.summarise(),
                                      duel_.ratio(), winner == Duel::Rival ? "won" : "lost");
  credit_ -= duel_.secondsLost();
  if (winner == Duel::Rival) {
    holder_ = rival_;
    standing_.candidate = rivalCandidate_;
  }
  rival_.reset();
  hasVerdictToStore_ = true;
}

void Contest::withdraw(const Variant &variant, const std::exception &reason) {
  const std::lock_guard lock(mutex_);
  if (&variant == holder_.get()) {
    failure_ = reason.what();
    holder_.reset();
  }
  rival_.reset();
}

bool Contest::claimWork() {
  const std::lock_guard lock(mutex_);
  const bool canChallenge = !rival_ && !standing_.runnersUp.empty() && credit_ >= standing_.compileSeconds;
  if (claimedIn_ == forkCount() || !failure_.empty() || (holder_ && !canChallenge && !hasVerdictToStore_))
    return false;
  claimedIn_ = forkCount();
  return true;
}

void Contest::advance() noexcept {
  try {
    open();
    challenge();
  } catch (const std::exception &) {
    // `open` has noted its failure, and a rival that cannot be built is simply out.
  }
  const std::lock_guard lock(mutex_);
  claimedIn_.reset();
}

/// A width is tried on the layout that has won so far.
std::optional<passes::Candidate> Contest::nextRival() {
  std::vector<passes::Candidate> &waiting = standing_.runnersUp;
  while (!rival_ && !waiting.empty() && credit_ >= standing_.compileSeconds) {
    const passes::Candidate runnerUp = waiting.front();
    waiting.erase(waiting.begin());
    if (runnerUp.lanes || runnerUp.forwards.has_value())
      return runnerUp;
    if (runnerUp.width != holder_->subGroupSize) {
      passes::Candidate rival = standing_.candidate;
      rival.width = runnerUp.width;
      return rival;
    }
  }
  return std::nullopt;
}

/// Stores the last verdict, and builds the next rival if there is credit for it.
void Contest::challenge() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Variant> holder = holder_;
  if (!holder)
    return;
  const std::optional<Standing> toStore =
      std::exchange(hasVerdictToStore_, false) ? std::optional(standing_) : std::nullopt;
  const std::optional<passes::Candidate> candidate = nextRival();
  lock.unlock();
  if (toStore)
    builder_.remember(factsFor(tuning_.candidate), *holder, *toStore);
  if (!candidate)
    return;

  Standing own;
  std::shared_ptr<Variant> rival = builder_.compile(factsFor(*candidate), own);
  lock.lock();
  credit_ -= own.compileSeconds;
  if (holder_ && (candidate->width == 0 || rival->subGroupSize == candidate->width)) { // The driver may refuse a width.
    rival_ = std::move(rival);
    rivalCandidate_ = *candidate;
    duel_ = {};
  }
}

std::string Contest::explain(const std::string &heading) {
  const std::lock_guard lock(mutex_);
  if (!failure_.empty())
    return heading + "a specialisation failed, so its launches run the generic kernel: " + failure_ + "\n";
  const std::string size = facts_.globalSize ? describeSize(*facts_.globalSize, facts_.dimensions) : "any number of";
  std::string text = heading + "specialised for " + size + " work-items\n";
  if (!holder_)
    return text + "  it is being compiled in the background\n";
  text += holder_->explanation + standing_.verdicts;
  if (tuning_.groupSize && tuning_.groupSize == factsFor({}).groupSize)
    text += "  groups of " + describeSize(*tuning_.groupSize) + ", from krn tune\n";
  if (tuning_.candidate.coarsening)
    text += "  coarsening by " + describeSize(*tuning_.candidate.coarsening) + ", from krn tune\n";
  return text;
}

} // namespace krn::runtime
