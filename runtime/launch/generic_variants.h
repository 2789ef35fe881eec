// The variants of one kernel on one device that assume nothing about a launch's arguments.
//
// A large kernel takes seconds to compile well, so on the CPU it may start as a *draft*: code that is made without
// optimising, and is replaced in the background once its launches have taken long enough.
#pragma once

#include "runtime/launch/variant_builder.h"

namespace krn::runtime {

/// Safe to use from several threads.
class GenericVariants {
public:
  GenericVariants(VariantBuilder &builder, Finish first) : builder_(builder), next_(first) {}

  /// Null if there is none yet.
  std::shared_ptr<Variant> ready(const Untold &untold);
  /// Builds one, unless there is one that is as good as `finish`. `reason` says why a launch needs it.
  std::shared_ptr<Variant> get(const Untold &untold, const char *reason, std::optional<Finish> finish = {});
  /// Whether a launch that gets no variant of its own may run a draft.
  bool hasDrafts() const { return next_ == Finish::Draft; }

  /// Counts a launch of a draft. True once, when they have taken `price` in all: the caller then owes a
  /// `replaceDrafts`.
  bool recordDraft(double seconds, double price);
  void replaceDrafts() noexcept;

  std::string explain(const std::string &heading);

private:
  struct Entry {
    std::shared_ptr<Variant> variant;
    const char *reason = nullptr;
  };

  VariantBuilder &builder_;
  std::atomic<Finish> next_;
  std::mutex building_;

  ForkSafeMutex mutex_; // Guards what follows, and is never held while compiling.
  std::map<Untold, Entry> entries_;
  double draftSeconds_ = 0;
  std::optional<uint32_t> claimedIn_; ///< The `forkCount` of the process that owes a `replaceDrafts`.
};

} // namespace krn::runtime
