// Cache blocking for the CPU. A loop that walks down the columns of a matrix touches a new cache line, and often a new
// page, on every trip, and is long gone from each when the neighbouring work-items come for it. A barrier every few
// trips makes the whole group finish one band of rows before any of it starts the next:
//
//     for (k = 0; k < 1024; k++)              for (k = 0; k < 1024; barrier())
//       t += b[k * 1024 + x];          =>       for (j = 0; j < 32; j++, k++) t += b[k * 1024 + x];
//
// Not every work-item reaches these barriers, which only our CPU driver allows: see support/driver_hints.h.
#include "passes/launch/cpu/bands.h"

#include "ir/builder.h"
#include "passes/analysis/aliases.h"
#include "passes/analysis/induction.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <bit>

namespace krn::passes {
using namespace ir;
namespace {

constexpr uint64_t GroupItems = 1024;   ///< The most work-items that share a band.
constexpr uint64_t BandBytes = 256;     ///< Of a band's rows, so that a group uses several whole cache lines of each.
constexpr uint64_t NarrowestGroup = 16; ///< Along the lanes.
constexpr uint64_t GroupsPerThread = 4; ///< Groups shrink until there are this many, to balance the threads.
constexpr uint64_t MaxGroupPrivateBytes = 256 << 10; ///< For the private arrays of a whole group.

/// If work-items may differ in their trips, each leaves from within its band. Those that go on to the next band then
/// all do so at the same trip, and their counters keep their stride.
void cutIntoBands(const Loop &loop, unsigned bandTrips, std::optional<uint64_t> trips) {
  Block *body = loop.header, *latch = loop.latch, *bandStart = splitPredecessors(body, loop.preheader);
  if (!trips)
    latch = splitPredecessors(body, latch);
  Block *bandEnd = latch->splitBefore(latch->terminator());
  retarget(bandEnd, body, bandStart);
  const Instruction &again = *bandEnd->terminator();
  for (Instruction *phi : body->phis()) {
    Value *next = phi->incomingFor(bandEnd);
    Instruction *outer = Builder(bandStart->terminator()).phi(phi->type());
    outer->addIncoming(loop.preheader, phi->incomingFor(bandStart));
    outer->addIncoming(bandEnd, next);
    phi->removeIncoming(bandStart);
    phi->removeIncoming(bandEnd);
    phi->addIncoming(bandStart, outer);
    phi->addIncoming(latch, next);
  }

  Instruction *trip = Builder(&*body->begin()).phi(I32);
  Builder builder(latch);
  Value *nextTrip = builder.apply(Op::Add, {trip, builder.constant(I32, 1)}, {.noSignedWrap = true});
  trip->addIncoming(bandStart, builder.constant(I32, 0));
  trip->addIncoming(latch, nextTrip);
  Value *inBand = builder.apply(Op::SLt, {nextTrip, builder.constant(I32, bandTrips)});
  if (trips && *trips % bandTrips != 0)
    inBand = builder.apply(
        Op::And, {inBand, again.target(0) == bandStart ? again.operand(0) : builder.logicalNot(again.operand(0))});
  builder.branch(inBand, body, bandEnd);
  Builder(bandEnd->terminator()).create(Op::Barrier, Void, {builder.constant(I32, 1)});
}

} // namespace

bool canRunInBands(const Loops &loops, const Loop &loop, unsigned trips) {
  auto reachesNewLine = [&](Instruction &access) {
    return isPlainAccess(access) && std::abs(strideIn(loop, access.operand(0))) >= CacheLineBytes;
  };
  return loop.isInnermost && trips > 1 && likelyTrips(loops, loop) > trips &&
         loops.exitingBlocks(loop) == llvm::SmallVector<Block *>{loop.latch} &&
         llvm::any_of(loop.blocks, [&](Block *block) { return llvm::any_of(*block, reachesNewLine); });
}

std::optional<Size3> groupForBands(const KernelModel &model, unsigned lanes, const Size3 &factors, unsigned trips) {
  const Loops &loops = model.loops;
  if (model.scope == MergeScope::Group ||
      llvm::none_of(loops.all(), [&](const Loop &loop) { return canRunInBands(loops, loop, trips); }))
    return std::nullopt;
  // The group's rows lie along a dimension whose neighbours walk the same columns, if there is one.
  std::optional<unsigned> rows;
  uint64_t laneBytes = 4;
  for (unsigned index = 0; const AccessPattern::WeightedAccess &access : model.patterns[lanes].accesses()) {
    const Loop *loop = loops.of(access.instruction->block());
    const bool sharesLines = access.stride.value_or(0) != 0 && double(std::abs(*access.stride)) <= CacheLineBytes;
    if (sharesLines && loop && std::abs(strideIn(*loop, access.instruction->operand(0))) >= CacheLineBytes) {
      laneBytes = std::max<uint64_t>(laneBytes, std::abs(*access.stride));
      for (unsigned dimension : dimensionsBeside(lanes))
        if (model.sizes[dimension] > factors[dimension] && model.patterns[dimension].accesses()[index].stride == 0)
          rows = dimension;
    }
    ++index;
  }

  auto sizeOf = [&](unsigned dimension) { return model.sizes[dimension] / factors[dimension]; };
  const uint64_t width = std::max(NarrowestGroup, std::bit_floor(BandBytes / laneBytes));
  const uint64_t groups = std::max<uint64_t>(GroupsPerThread * model.launch.device.computeUnits, 1);
  // All the work-items of a group wait at once, each with the private arrays of its copies and of the edges.
  uint64_t privateBytes = std::max<uint64_t>(privateBytesOf(model.function), 1);
  for (uint64_t factor : factors)
    privateBytes *= factor + (factor > 1);
  const uint64_t room = std::bit_floor(
      std::min({GroupItems, volume(model.sizes) / volume(factors) / groups, MaxGroupPrivateBytes / privateBytes}));
  if (room < width || sizeOf(lanes) < width)
    return std::nullopt;
  Size3 group{1, 1, 1};
  if (rows)
    group[*rows] = std::min(room / width, std::bit_ceil(sizeOf(*rows)));
  group[lanes] = std::min(room / volume(group), std::bit_ceil(sizeOf(lanes)));
  return group;
}

void cutLoopsIntoBands(Function &kernel, unsigned trips) {
  Loops loops = canonicalLoops(kernel);
  std::vector<std::pair<const Loop *, std::optional<uint64_t>>> chosen;
  for (const Loop &loop : loops.all())
    if (canRunInBands(loops, loop, trips))
      chosen.emplace_back(&loop, tripCount(loops, loop));
  for (auto [loop, count] : chosen)
    cutIntoBands(*loop, trips, count);
}

} // namespace krn::passes
