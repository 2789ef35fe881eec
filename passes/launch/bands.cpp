// Cache blocking for the CPU. A loop that walks down the columns of a matrix touches a new cache line, and often a new
// page, on every trip, and is long gone from each when the neighbouring work-items come for it. A barrier every few
// trips makes the whole group finish one band of rows before any of it starts the next:
//
//     for (k = 0; k < 1024; k++)              for (k = 0; k < 1024; barrier())
//       t += b[k * 1024 + x];          =>       for (j = 0; j < 32; j++, k++) t += b[k * 1024 + x];
//
// Not every work-item reaches these barriers, which only our CPU driver allows: see support/driver_hints.h.
#include "ir/builder.h"
#include "passes/analysis/aliases.h"
#include "passes/analysis/induction.h"
#include "passes/analysis/linear.h"
#include "passes/launch/layout.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr uint64_t BandTrips = 32;           ///< The rows of a band, whose lines fit the first-level cache together.
constexpr uint64_t MinTrips = 4 * BandTrips; ///< A shorter loop would not repay its barriers.
constexpr double MinStride = 512;            ///< In bytes. The processor prefetches smaller strides well.
constexpr double MinSpan = 256 << 10;        ///< In bytes. A loop that covers less finds its data in the cache anyway.
constexpr uint64_t GroupItems = 1024;        ///< The most work-items that share a band.
constexpr uint64_t GroupWidth = 64;          ///< The fewest along the lanes, so that they use whole cache lines.
constexpr uint64_t GroupsPerThread = 4;      ///< Groups shrink until there are this many, to balance the threads.
constexpr uint64_t MaxGroupPrivateBytes = 256 << 10; ///< For the private arrays of a whole group.

/// How far the address moves in one trip, as far as the loop's counters show.
double strideIn(const Loop &loop, Value *pointer) {
  Linear offset(Linear::Mode::Typical);
  double stride = 0;
  if (Instruction *phi = match(offset.addOffsetOf(pointer), Op::Phi); phi && phi->block() == loop.header)
    stride = double(addressOf(phi->incomingFor(loop.latch)).offset);
  for (auto [value, factor] : offset.terms)
    if (Instruction *phi = match(value, Op::Phi))
      if (auto counter = inductionOf(loop, *phi))
        stride += double(factor) * double(counter->step);
  return std::abs(stride);
}

bool walksColumns(const Loops &loops, const Loop &loop) {
  auto trips = loop.isInnermost && loop.blocks.size() == 1 ? tripCount(loops, loop) : std::nullopt;
  return trips >= MinTrips && llvm::any_of(*loop.header, [&](Instruction &access) {
           double stride = isPlainAccess(access) ? strideIn(loop, access.operand(0)) : 0;
           return stride >= MinStride && stride * double(*trips) >= MinSpan;
         });
}

/// The loop is one block.
void cutIntoBands(const Loop &loop, uint64_t trips) {
  Block *body = loop.header, *bandStart = splitPredecessors(body, loop.preheader);
  Block *bandEnd = body->splitBefore(body->terminator());
  Value *goesOn = bandEnd->terminator()->operand(0);
  bool staysIf = bandEnd->terminator()->target(0) == body;
  retarget(bandEnd, body, bandStart);
  for (Instruction *phi : body->phis()) {
    Value *next = phi->incomingFor(bandEnd);
    Instruction *outer = Builder(bandStart->terminator()).phi(phi->type());
    outer->addIncoming(loop.preheader, phi->incomingFor(bandStart));
    outer->addIncoming(bandEnd, next);
    phi->removeIncoming(bandStart);
    phi->removeIncoming(bandEnd);
    phi->addIncoming(bandStart, outer);
    phi->addIncoming(body, next);
  }

  Builder builder(body);
  Instruction *trip = builder.phi(I32);
  Value *nextTrip = builder.apply(Op::Add, {trip, builder.constant(I32, 1)}, {.noSignedWrap = true});
  trip->addIncoming(bandStart, builder.constant(I32, 0));
  trip->addIncoming(body, nextTrip);
  Value *inBand = builder.apply(Op::SLt, {nextTrip, builder.constant(I32, BandTrips)});
  if (trips % BandTrips != 0)
    inBand = builder.apply(Op::And, {inBand, staysIf ? goesOn : builder.logicalNot(goesOn)});
  builder.branch(inBand, body, bandEnd);
  Builder(bandEnd->terminator()).create(Op::Barrier, Void, {builder.constant(I32, 1)});
}

} // namespace

void planBands(const LaunchContext &launch, GridLayout &layout) {
  Loops loops = canonicalLoops(launch.kernel);
  if (llvm::none_of(loops.all(), [&](const Loop &loop) { return walksColumns(loops, loop); }))
    return;
  unsigned lanes = layout.laneDimension, rows = lanes == 0 ? 1 : 0;
  auto sizeOf = [&](unsigned dimension) { return layout.axes[dimension].physicalSize(); };
  uint64_t items = sizeOf(0) * sizeOf(1) * sizeOf(2);
  uint64_t room = std::min(GroupItems, items / std::max<uint64_t>(GroupsPerThread * launch.device.computeUnits, 1));
  // All the work-items of a group now wait at once, each with its own private arrays.
  uint64_t privateBytes = privateBytesOf(launch.kernel);
  for (const Axis &axis : layout.axes)
    privateBytes *= axis.factor + (axis.edges() != 0);
  room = std::min(room, MaxGroupPrivateBytes / std::max<uint64_t>(privateBytes, 1));
  if (room < GroupWidth || sizeOf(lanes) < GroupWidth)
    return;

  Size3 group{1, 1, 1};
  room = llvm::PowerOf2Ceil(room + 1) / 2;
  group[rows] = std::min(room / GroupWidth, llvm::PowerOf2Ceil(sizeOf(rows)));
  group[lanes] = std::min(room / group[rows], llvm::PowerOf2Ceil(sizeOf(lanes)));
  // A last, partial group runs apart, so that the others need no masks.
  if (Axis &axis = layout.axes[lanes]; axis.factor == 1 && axis.size > group[lanes])
    axis.tiles -= axis.tiles % group[lanes];
  layout.setGroupSize(group);
  layout.hasBands = true;
  layout.hasLongRows = false;
  launch.remark("long loops down columns run in bands of " + std::to_string(BandTrips) +
                " trips, which a group shares in the cache");
}

void cutLoopsIntoBands(Function &kernel) {
  Loops loops = canonicalLoops(kernel);
  std::vector<std::pair<const Loop *, uint64_t>> chosen;
  for (const Loop &loop : loops.all())
    if (walksColumns(loops, loop))
      chosen.emplace_back(&loop, *tripCount(loops, loop));
  for (auto [loop, trips] : chosen)
    cutIntoBands(*loop, trips);
}

} // namespace krn::passes
