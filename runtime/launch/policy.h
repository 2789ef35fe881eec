// When to specialise a kernel, and on what. This compiles nothing: it watches launches and names a variant for each.
#pragma once

#include "passes/launch/specialise.h"
#include "runtime/device/access.h"

#include <atomic>
#include <deque>
#include <memory>

namespace krn::runtime {

class Contest;

enum class Occasion : uint8_t {
  Launch,
  Rehearsal, ///< Decided as the next launch would be, but not counted.
  Pressing,  ///< Worth a variant however short: it is sure to recur, or may need one to run at all.
};

class Policy {
public:
  /// The launches that have the same facts.
  struct Case {
    passes::LaunchFacts facts; ///< The device is left for the caller to add.
    /// What its launches have taken without a variant. The caller may add what it measures.
    std::atomic<double> seconds = 0;
    uint64_t launches = 0, lastLaunch = 0;
    bool hasEarned = false;           ///< It has been offered a variant.
    std::shared_ptr<Contest> contest; ///< For the caller to fill in. It is dropped if the case makes way for another.
  };

  Policy(const KernelInfo &kernel, const passes::KernelSummary &summary, Specialise mode, const DeviceInfo &device);

  /// The range has a group size if the kernel can observe it and requires none.
  /// Null if the launch should run the generic kernel. Allocates nothing for a launch like an earlier one.
  /// `slowdown` is how many times as long as good code that kernel takes.
  Case *decide(const Range &range, std::span<const Operand> arguments, Occasion occasion, double slowdown = 1);
  /// The case of the latest launch, also if it has not earned a variant; null if there is none.
  Case *latest() const { return latest_; }
  /// Whether one launch of the case takes longer than compiling, and so had better wait for its variant.
  bool isWorthWaitingFor(const Case &chosen) const { return chosen.seconds >= basePrice() * chosen.launches; }
  /// The seconds that compiling the kernel is taken to cost.
  double basePrice() const;
  const std::deque<Case> &cases() const { return cases_; }
  /// Whether the kernel has all the variants that it may.
  bool isFull() const;

private:
  /// Admits the first few distinct values, and any later one that comes again while it is remembered.
  template <typename Value>
  struct Admissions {
    std::vector<Value> first, recent; ///< The latest is at the front of `recent`.
    bool admit(const Value &value, size_t firstFew, Occasion occasion);
  };

  void gatherFacts(const Range &range, std::span<const Operand> arguments, Occasion occasion);
  bool isUnaliased(size_t index, std::span<const Operand> arguments) const;
  Case *findCase();
  void evictColdest();
  double price() const;
  double estimateWork(const Range &range, std::span<const Operand> arguments) const;

  const KernelInfo &kernel_;
  const passes::KernelSummary &summary_;
  const Specialise mode_;
  const double instructionsPerSecond_;
  std::vector<Admissions<uint64_t>> values_; // by parameter
  Admissions<std::array<ir::Size3, 3>> grids_;
  std::deque<Case> cases_;
  Case *latest_ = nullptr;
  uint64_t launches_ = 0;
  size_t earned_ = 0, everEarned_ = 0;
  passes::LaunchFacts facts_; // of the latest launch
};

} // namespace krn::runtime
