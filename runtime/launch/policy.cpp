// A launch's facts are its grid, the integers that the kernel can make use of, and the alignment and overlap of its
// buffers. A variant is compiled for them once such launches have taken about as long as compiling would. So short
// launches never wait for a compilation that cannot pay, and whatever is hot gets a variant however late it comes.
//
// Beyond the first few, an argument's value or a grid becomes a fact only when it comes again. A step counter is
// therefore left open, and one variant serves every step.

#include "runtime/launch/policy.h"

#include "runtime/memory/memory.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace krn::runtime {
namespace {

constexpr size_t FirstValues = 3, FirstGrids = 6; ///< These become facts at first sight.
constexpr size_t Remembered = 16;                 ///< The latest values of one argument, and the latest grids.
constexpr size_t MaxVariants = 48;                ///< Of one kernel on one device.
constexpr size_t MaxWaiting = 32;                 ///< The cases without a variant whose time is counted.

/// A first launch has to compile something anyway. With this many instructions in all, it may as well be a variant.
constexpr double WorthCompilingFirst = 1 << 21;
// What a variant is taken to cost, in seconds. The price doubles with every few variants, so that a program that keeps
// changing its launches spends only a small share of its time on compiling.
constexpr double BasePrice = 0.01, PricePerInstruction = 2e-5, VariantsPerDoubling = 4, MostDoublings = 8;
// What a launch is taken to cost: a fixed time, and its instructions at a rate for each lane of each compute unit.
constexpr double LaunchSeconds = 1e-6, LaneInstructionsPerSecond = 2e9;

uint64_t bitsOf(const Operand &integer) {
  uint64_t bits = 0;
  std::memcpy(&bits, integer.address, integer.bytes);
  return bits;
}

} // namespace

template <typename Value>
bool Policy::Admissions<Value>::admit(const Value &value, size_t firstFew, Occasion occasion) {
  if (std::ranges::find(first, value) != first.end())
    return true;
  if (first.size() < firstFew) {
    first.push_back(value);
    return true;
  }
  if (const auto known = std::ranges::find(recent, value); known != recent.end()) {
    std::rotate(recent.begin(), known, known + 1);
    return true;
  }
  if (occasion != Occasion::Rehearsal) {
    recent.insert(recent.begin(), value);
    recent.resize(std::min(recent.size(), Remembered));
  }
  return false;
}

Policy::Policy(const KernelInfo &kernel, const passes::KernelSummary &summary, Specialise mode,
               const DeviceInfo &device)
    : kernel_(kernel), summary_(summary), mode_(mode),
      instructionsPerSecond_(LaneInstructionsPerSecond * std::max(1U, device.computeUnits * device.simdWidth)),
      values_(kernel.parameters.size()) {
  facts_.arguments.resize(kernel.parameters.size());
}

Policy::Case *Policy::decide(const Range &range, std::span<const Operand> arguments, Occasion occasion,
                             double slowdown) {
  if (mode_ == Specialise::Off)
    return nullptr;
  gatherFacts(range, arguments, occasion);
  Case &found = *(latest_ = findCase());
  found.lastLaunch = ++launches_;
  if (found.hasEarned)
    return &found;

  const double work = estimateWork(range, arguments),
               seconds = LaunchSeconds + slowdown * work / instructionsPerSecond_;
  const bool isHot = found.seconds + seconds >= price();
  const bool pays =
      isHot || occasion == Occasion::Pressing || (launches_ == 1 && slowdown == 1 && work >= WorthCompilingFirst);
  if (occasion != Occasion::Rehearsal) {
    found.seconds += seconds;
    ++found.launches;
  }
  if (mode_ != Specialise::EveryLaunch) {
    if (isHot && isFull())
      evictColdest();
    if (!pays || isFull())
      return nullptr;
  }
  found.hasEarned = true;
  ++earned_, ++everEarned_;
  return &found;
}

bool Policy::isFull() const { return earned_ >= MaxVariants; }

void Policy::evictColdest() {
  Case &coldest = *std::ranges::min_element(
      cases_, {}, [](const Case &each) { return std::pair(!each.hasEarned, each.lastLaunch); });
  coldest.hasEarned = false;
  coldest.contest.reset();
  coldest.seconds = coldest.launches = 0;
  --earned_;
}

double Policy::basePrice() const { return BasePrice + PricePerInstruction * summary_.instructions; }

double Policy::price() const {
  return basePrice() * std::exp2(std::min(everEarned_ / VariantsPerDoubling, MostDoublings));
}

void Policy::gatherFacts(const Range &range, std::span<const Operand> arguments, Occasion occasion) {
  bool admitsAll = mode_ == Specialise::EveryLaunch;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Operand &argument = arguments[index];
    passes::ArgumentFacts &facts = facts_.arguments[index] = {};
    if (argument.isArray() && argument.address) {
      facts.align = argument.begin() % 16 == 0 ? 16 : 0;
      facts.noAlias = !summary_.hasStrayPointers && isUnaliased(index, arguments);
    } else if (argument.kind == Argument::Kind::Local) {
      if (admitsAll || values_[index].admit(argument.bytes, FirstValues, occasion))
        facts.value = argument.bytes;
    } else if (summary_.parameters[index].isWorthFixing &&
               (admitsAll || values_[index].admit(bitsOf(argument), FirstValues, occasion))) {
      facts.value = bitsOf(argument);
    } else if (summary_.parameters[index].isOffset) {
      facts.isSmall = bitsOf(argument) <= passes::ArgumentFacts::LargestOffset;
    }
  }

  facts_.dimensions = range.global.rank();
  facts_.globalSize = facts_.groupSize = std::nullopt;
  facts_.offset = {};
  Size group = !summary_.observesGroup ? Size() : range.group.rank() ? range.group : kernel_.requiredGroupSize;
  if (!admitsAll &&
      !grids_.admit({range.global.padded(), range.offset.padded(0), group.padded()}, FirstGrids, occasion))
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

/// When too many are waiting for a variant, a new case takes the place of the one that has gone longest unused.
Policy::Case *Policy::findCase() {
  if (latest_ && latest_->facts == facts_)
    return latest_;
  if (auto found = std::ranges::find(cases_, facts_, &Case::facts); found != cases_.end())
    return &*found;
  auto claimToStay = [](const Case &each) { return std::pair(each.hasEarned, each.lastLaunch); };
  Case &fresh =
      cases_.size() - earned_ < MaxWaiting ? cases_.emplace_back() : *std::ranges::min_element(cases_, {}, claimToStay);
  fresh.facts = facts_;
  fresh.seconds = fresh.launches = 0;
  return &fresh;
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
