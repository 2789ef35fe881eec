// When to specialise a kernel, and on what. This compiles nothing: it watches launches and names a variant for each.
#pragma once

#include "passes/launch/specialise.h"
#include "runtime/device/access.h"

#include <deque>
#include <mutex>

namespace krn::runtime {

class Variant;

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
    unsigned launches = 0;
    double work = 0;
    // The rest is for the caller to fill in.
    Variant *variant = nullptr;
    bool hasFailed = false; ///< Its variant could not be built or launched, so it is not offered again.
    std::mutex building;
  };

  Policy(const KernelInfo &kernel, const passes::KernelSummary &summary, Specialise mode);

  /// The range has a group size if the kernel can observe it and requires none.
  /// Null if the launch should run the generic kernel. Allocates nothing for a launch like an earlier one.
  Case *decide(const Range &range, std::span<const Operand> arguments, Occasion occasion);
  /// Whether the kernel has all the variants that it may.
  bool isFull() const;

private:
  /// Admits the first few distinct values, and from then on only those.
  template <typename Value>
  struct Admissions {
    std::vector<Value> values;
    bool admit(const Value &value, size_t limit);
  };

  void gatherFacts(const Range &range, std::span<const Operand> arguments);
  bool isUnaliased(size_t index, std::span<const Operand> arguments) const;
  Case *findCase();
  double estimateWork(const Range &range, std::span<const Operand> arguments) const;

  const KernelInfo &kernel_;
  const passes::KernelSummary &summary_;
  const Specialise mode_;
  std::vector<Admissions<uint64_t>> values_; // by parameter
  Admissions<std::array<ir::Size3, 3>> grids_;
  std::deque<Case> cases_;
  bool hasDecided_ = false;
  passes::LaunchFacts facts_; // of the latest launch
};

} // namespace krn::runtime
