// There is one variant for each thing that Level Zero cannot tell a kernel, which nearly always means one in all.

#include "runtime/launch/generic_variants.h"

namespace krn::runtime {

std::shared_ptr<Variant> GenericVariants::ready(const Untold &untold) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(untold);
  return found != entries_.end() ? found->second.variant : nullptr;
}

std::shared_ptr<Variant> GenericVariants::get(const Untold &untold, const char *reason, std::optional<Finish> finish) {
  const Compiling compiling;
  const std::lock_guard building(building_);
  if (auto variant = ready(untold); variant && !(variant->isDraft && finish == Finish::Optimised))
    return variant;
  std::shared_ptr<Variant> variant = builder_.generic(untold, finish.value_or(next_));
  const std::lock_guard lock(mutex_);
  entries_[untold] = {variant, reason};
  if (std::ranges::none_of(entries_, [](const auto &entry) { return entry.second.variant->isDraft; }))
    next_ = Finish::Optimised;
  return variant;
}

bool GenericVariants::recordDraft(double seconds, double price) {
  const std::lock_guard lock(mutex_);
  return (draftSeconds_ += seconds) >= price && std::exchange(claimedIn_, forkCount()) != forkCount();
}

void GenericVariants::replaceDrafts() noexcept {
  std::unique_lock lock(mutex_);
  const std::map<Untold, Entry> entries = entries_;
  lock.unlock();
  try {
    for (const auto &[untold, entry] : entries)
      get(untold, entry.reason, Finish::Optimised);
  } catch (const std::exception &) {
    // The draft goes on giving the right results.
  }
  next_ = Finish::Optimised;
}

std::string GenericVariants::explain(const std::string &heading) {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const auto &[untold, entry] : entries_)
    text += heading + "not specialised, because " + entry.reason + "\n" + entry.variant->explanation;
  return text;
}

} // namespace krn::runtime
