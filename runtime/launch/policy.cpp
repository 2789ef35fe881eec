// A launch's facts are its grid, the integers that the kernel can make use of, and the alignment and overlap of its
// buffers. A variant is compiled for them once such launches have done enough work to pay for it, or have recurred.
//
// Only the first few values of an argument, and the first few grids, become facts. A step counter therefore costs a few
// compilations, after which one variant that leaves it open serves every step.

#include "runtime/launch/policy.h"

#include "runtime/memory/memory.h"

#include <algorithm>
#include <cstring>

namespace krn::runtime {
namespace {

constexpr size_t MaxValues = 3;     ///< Of one argument, that become facts.
constexpr size_t MaxGrids = 6;      ///< That become facts.
constexpr size_t MaxVariants = 12;  ///< Of one kernel on one device.
constexpr size_t MaxCases = 64;     ///< The sets of facts whose launches are counted.
constexpr unsigned Recurrences = 8; ///< A short launch earns a variant when it comes this often.

// In instructions, over all work-items. A first launch has to compile something anyway, so its bar is lower.
constexpr double WorthCompiling = 1 << 26, WorthCompilingFirst = 1 << 21;

uint64_t bitsOf(const Operand &integer) {
  uint64_t bits = 0;
  std::memcpy(&bits, integer.address, integer.bytes);
  return bits;
}

} // namespace

template <typename Value>
bool Policy::Admissions<Value>::admit(const Value &value, size_t limit) {
  if (std::ranges::find(values, value) != values.end())
    return true;
  if (values.size() == limit)
    return false;
  values.push_back(value);
  return true;
}

Policy::Policy(const KernelInfo &kernel, const passes::KernelSummary &summary, Specialise mode)
    : kernel_(kernel), summary_(summary), mode_(mode), values_(kernel.parameters.size()) {
  facts_.arguments.resize(kernel.parameters.size());
}

Policy::Case *Policy::decide(const Range &range, std::span<const Operand> arguments, Occasion occasion) {
  if (mode_ == Specialise::Off)
    return nullptr;
  gatherFacts(range, arguments);
  Case *found = findCase();
  if (!found || found->hasFailed)
    return nullptr;
  if (found->variant)
    return found;

  unsigned launches = found->launches + 1;
  double work = found->work + estimateWork(range, arguments);
  if (occasion != Occasion::Rehearsal) {
    found->launches = launches;
    found->work = work;
  }
  bool pays = occasion == Occasion::Pressing || launches >= Recurrences ||
              work >= (hasDecided_ ? WorthCompiling : WorthCompilingFirst);
  hasDecided_ = true;
  return mode_ == Specialise::EveryLaunch || (pays && !isFull()) ? found : nullptr;
}

bool Policy::isFull() const {
  auto wasBuilt = [](const Case &each) { return each.variant || each.hasFailed; };
  return size_t(std::ranges::count_if(cases_, wasBuilt)) >= MaxVariants;
}

void Policy::gatherFacts(const Range &range, std::span<const Operand> arguments) {
  bool admitsAll = mode_ == Specialise::EveryLaunch;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Operand &argument = arguments[index];
    passes::ArgumentFacts &facts = facts_.arguments[index] = {};
    if (argument.isArray() && argument.address) {
      facts.align = argument.begin() % 16 == 0 ? 16 : 0;
      facts.noAlias = !summary_.hasStrayPointers && isUnaliased(index, arguments);
    } else if (summary_.parameters[index].isWorthFixing &&
               (admitsAll || values_[index].admit(bitsOf(argument), MaxValues))) {
      facts.value = bitsOf(argument);
    }
  }

  facts_.dimensions = range.global.rank();
  facts_.globalSize = facts_.groupSize = std::nullopt;
  facts_.offset = {};
  Size group = !summary_.observesGroup ? Size() : range.group.rank() ? range.group : kernel_.requiredGroupSize;
  if (!admitsAll && !grids_.admit({range.global.padded(), range.offset.padded(0), group.padded()}, MaxGrids))
    return;
  facts_.globalSize = range.global.padded();
  facts_.offset = range.offset.padded(0);
  if (group.rank())
    facts_.groupSize = group.padded();
}

bool Policy::isUnaliased(size_t index, std::span<const Operand> arguments) const {
  for (size_t other = 0; other < arguments.size(); ++other)
    if (other != index && arguments[other].isArray() && arguments[other].address &&
        (summary_.parameters[index].isWritten || summary_.parameters[other].isWritten) &&
        mayShareMemory(arguments[index], arguments[other]))
      return false;
  return true;
}

Policy::Case *Policy::findCase() {
  if (auto found = std::ranges::find(cases_, facts_, &Case::facts); found != cases_.end())
    return &*found;
  if (cases_.size() == MaxCases && mode_ != Specialise::EveryLaunch)
    return nullptr;
  cases_.emplace_back().facts = facts_;
  return &cases_.back();
}

/// A rough count of instructions. It supposes that the whole kernel repeats as often as the largest argument that might
/// bound a loop.
double Policy::estimateWork(const Range &range, std::span<const Operand> arguments) const {
  double work = summary_.instructions;
  for (uint64_t extent : range.global.padded())
    work *= extent;
  if (!summary_.hasLoops)
    return work;
  constexpr uint64_t FewestTrips = 16, MostTrips = 4096;
  uint64_t trips = FewestTrips;
  for (size_t index = 0; index < arguments.size(); ++index)
    if (summary_.parameters[index].isWorthFixing)
      trips = std::max(trips, std::min<uint64_t>(bitsOf(arguments[index]), MostTrips));
  return work * trips;
}

} // namespace krn::runtime
