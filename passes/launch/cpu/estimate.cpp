// The estimate follows one vector of merged work-items. A round of a loop takes about as long as the longest of four
// things that overlap: its arithmetic, its accesses, its cache misses, and its wait for the round before. On top come
// barriers, and values that do not fit the registers. Last, no layout is faster than memory can stream.
//
// The figures are cycles of a recent x86 core, and need only be right enough to rank the layouts of one kernel. The
// driver makes a finer estimate of its own, of the widths for the layout that wins.
#include "passes/launch/cpu/estimate.h"

#include "passes/analysis/aliases.h"
#include "passes/analysis/cost.h"
#include "passes/launch/cpu/bands.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <set>

namespace krn::passes {
using namespace ir;
namespace {

constexpr double VectorStep = 0.5, ScalarStep = 0.25, IndexStep = 0.05; ///< Most of an index goes into its access.
constexpr double Load = 0.5, Store = 1, LaneAccess = 1.3;
constexpr double Spill = 1.5;
constexpr double Barrier = 10;    ///< Beside saving and restoring the carried values.
constexpr double Temporaries = 3; ///< The registers that a round needs beside those values.

constexpr double BlockStart = 1; ///< For each block of work-items along the lanes.
/// A vector that is partial or touches a border takes this share of the time that its lanes would take one by one.
constexpr double ShareAtBorder = 0.7;
/// Every other vector takes this much longer, to find out that it does not.
constexpr double TestingForEnds = 1.05;

constexpr double WidestDoubt = 1.08; ///< The driver often passes over its widest vectors, whose code is large.

constexpr double PrefetchedStride = 512; ///< In bytes. The processor foresees smaller steps.
constexpr double PrefetchedStreams = 16; ///< And it follows so many rows at once.
constexpr double NearCache = 256 << 10;  ///< A loop that covers fewer bytes finds its data there again.
constexpr double Miss = 8, ForeseenMiss = 3, SharedMiss = 0.5; ///< For a line; the last, where a group shares a band.
constexpr uint64_t Ways = 8, WayBytes = 64 << 10;              ///< Of the second-level cache.
constexpr uint64_t NearWayBytes = 4 << 10;                     ///< Of the first.
constexpr double NearMiss = 2;                                 ///< For a shared line that only the second level keeps.
constexpr double CachedBytes = 20, UncachedBytes = 5;          ///< What one core can stream in a cycle.
constexpr double Crowding = 0.05;                ///< The share that each further stream adds to that time.
constexpr double Packing = 0.6, Transposing = 2; ///< For an element of a tile.
constexpr double PackingAlone = 5;               ///< For each of the source's own vectors.
constexpr double MoveInstructions = 4; ///< For each such move in the code, and for each lane of one that transposes.
constexpr double BorderSlowdown = 20;  ///< Of a work-item outside the blocks, which is neither merged nor staged.

} // namespace

double CpuEstimate::Layout::copies(Dimensions dimensions) const {
  return double((dimensions & 1 ? factors[0] : 1) * (dimensions & 2 ? factors[1] : 1) *
                (dimensions & 4 ? factors[2] : 1));
}

/// By access.
const std::vector<CpuEstimate::Copies> &CpuEstimate::copiesLeft(const Size3 &factors) {
  auto [found, isNew] = copiesLeft_.try_emplace(factors, model_.patterns[0].accesses().size());
  std::set<std::pair<size_t, int64_t>> made, rows;
  for (const Round &round : isNew ? llvm::ArrayRef<Round>(rounds_) : llvm::ArrayRef<Round>())
    for (const Access &access : round.accesses) {
      std::vector<int64_t> offsets{model_.patterns[0].accesses()[access.index].offset.constant};
      double unrelated = 1;
      for (auto [pattern, factor] : llvm::zip(model_.patterns, factors)) {
        const AccessPattern::WeightedAccess &along = pattern.accesses()[access.index];
        if (!along.stride || pattern.replication().isInRegion(along.instruction->block()))
          unrelated *= double(factor);
        else
          for (size_t index = 0, count = offsets.size() * (factor - 1); index < count; ++index)
            offsets.push_back(offsets[index] + *along.stride);
      }
      for (int64_t offset : offsets) {
        Copies &copies = found->second[access.index];
        copies.accesses += made.emplace(access.family, offset).second ? unrelated : 0;
        copies.rows +=
            rows.emplace(access.family, std::lround(double(offset) / CacheLineBytes - 0.25)).second ? unrelated : 0;
      }
    }
  return found->second;
}

/// The vector registers that one copy of such a value fills.
double CpuEstimate::registers(const ValueKind &kind, const Layout &layout) const {
  const double registerBytes = 4.0 * model_.launch.device.simdWidth;
  if (layout.width == 1 || !(kind.isIrregular >> layout.lanes & 1))
    return std::ceil(kind.elements * kind.elementBytes / registerBytes);
  if (keepsRecords(layout))
    return std::ceil(layout.width * kind.elements * kind.elementBytes / registerBytes);
  return kind.elements * std::ceil(layout.width * kind.elementBytes / registerBytes);
}

bool CpuEstimate::isStaged(const Access &access, const Layout &layout) const {
  const Instruction *instruction = model_.patterns[0].accesses()[access.index].instruction;
  return llvm::any_of(layout.tiles, [&](const Tile &tile) {
    return llvm::any_of(tile.stream->parts, [&](const Stream::Part &part) { return part.access == instruction; });
  });
}

double CpuEstimate::ofAccess(const Access &access, const Layout &layout) const {
  const AccessPattern::WeightedAccess &alongLanes = model_.patterns[layout.lanes].accesses()[access.index];
  const Type type = accessedType(*alongLanes.instruction);
  const double each = alongLanes.instruction->is(Op::Load) ? Load : Store;
  const double width = alongLanes.stride == 0 ? 1 : layout.width;
  const double whole = each * std::ceil(width * type.size() / (4.0 * model_.launch.device.simdWidth));
  if (isStaged(access, layout))
    return whole * (width == 1 && !keepsRecords(layout) ? type.lanes() : 1);
  if (alongLanes.stride == 0 || alongLanes.isContiguous())
    return type.isVector() && width > 1 && !keepsRecords(layout) ? 4 * whole : whole; // The fields are transposed.
  // Four neighbouring elements move as one record, whether they come from four trips or from four copies.
  double together = access.tripStride == type.size() ? 4 : 1;
  for (auto [pattern, factor] : llvm::zip(model_.patterns, layout.factors))
    if (pattern.accesses()[access.index].isContiguous())
      together = std::max(together, std::min(double(factor), 4.0));
  together = std::max(1.0, together / type.lanes());
  // Lanes that are far apart each need a line, and only a long walk along their rows finds it there already.
  const bool misses = alongLanes.distance >= PrefetchedStride && (!access.isInLoop || !alongLanes.stride);
  const bool fillsSet = alongLanes.stride && layout.width == 1 && model_.scope == MergeScope::Grid &&
                        layout.factors[layout.lanes] * std::gcd(uint64_t(std::abs(*alongLanes.stride)), NearWayBytes) >=
                            Ways * NearWayBytes;
  return (width == 1 ? whole : width * LaneAccess / std::sqrt(together)) + (misses ? width * Miss / together : 0) +
         (fillsSet ? NearMiss : 0);
}

/// Whether another access of the round has been at the same address, a trip or a row before, as in a stencil.
bool CpuEstimate::follows(const Access &access, const Round &round, unsigned lanes) const {
  auto offsetOf = [&](const Access &each) { return model_.patterns[0].accesses()[each.index].offset.constant; };
  return llvm::any_of(round.accesses, [&](const Access &other) {
    const int64_t lead = offsetOf(other) - offsetOf(access);
    return other.family == access.family && lead > 0 &&
           (double(lead) == access.tripStride || llvm::any_of(dimensionsBeside(lanes), [&](unsigned dimension) {
              return model_.patterns[dimension].accesses()[access.index].stride == lead;
            }));
  });
}

/// Of the accesses that walk down columns.
double CpuEstimate::ofMisses(const Round &round, const Layout &layout) {
  const bool hasBands = round.loop && canRunInBands(model_.loops, *round.loop, layout.bandTrips);
  const std::vector<Copies> &left = copiesLeft(layout.factors);
  auto walks = [&](const Access &access) {
    return access.tripStride >= PrefetchedStride && access.tripStride * round.trips >= NearCache &&
           !isStaged(access, layout);
  };
  double streams = 0, cycles = 0;
  llvm::SmallVector<Access> leaders;
  for (const Access &access : llvm::make_filter_range(round.accesses, walks))
    if (hasBands && follows(access, round, layout.lanes)) {
      cycles += NearMiss * left[access.index].rows;
    } else {
      streams += left[access.index].rows * layout.bandTrips;
      leaders.push_back(access);
    }
  for (const Access &access : leaders) {
    const auto stride = model_.patterns[layout.lanes].accesses()[access.index].stride;
    const double laneBytes = std::min(std::abs(double(stride.value_or(CacheLineBytes))), CacheLineBytes);
    const bool isShared = llvm::any_of(dimensionsBeside(layout.lanes), [&](unsigned dimension) {
      return model_.sizes[dimension] > layout.factors[dimension] &&
             model_.patterns[dimension].accesses()[access.index].stride == 0;
    });
    // Rows whose distance has a large power of two in it fall into few of the cache's sets.
    auto staysIn = [&](uint64_t wayBytes) {
      return streams * double(std::gcd(uint64_t(access.tripStride), wayBytes)) <= double(Ways * wayBytes);
    };
    const double alone = streams <= PrefetchedStreams ? ForeseenMiss * (1 + Crowding * streams) : Miss;
    const double each = !hasBands               ? Miss
                        : !isShared             ? alone
                        : staysIn(NearWayBytes) ? SharedMiss
                        : staysIn(WayBytes)     ? NearMiss
                                                : Miss;
    cycles += each * left[access.index].rows * std::max(1.0, layout.width * laneBytes / CacheLineBytes);
  }
  return cycles;
}

double CpuEstimate::ofRound(const Round &round, const Layout &layout) {
  double arithmetic = 0, accesses = 0, carried = 0;
  std::map<ValueKind, double> work = round.work;
  for (const Tile &tile : layout.tiles)
    for (Instruction *step : tile.stream->arithmetic)
      if (const auto found = work.find(kindOf(model_, *step)); found != work.end())
        found->second = std::max(0.0, found->second - costOf(*step));
  for (const auto &[kind, count] : work) {
    const bool isVector = kind.elements > 1 || (layout.width > 1 && kind.isIrregular >> layout.lanes & 1);
    arithmetic += count * layout.copies(kind.varies) *
                  (isVector           ? VectorStep * registers(kind, layout)
                   : kind.isFloat     ? VectorStep
                   : kind.isIrregular ? ScalarStep
                                      : IndexStep);
  }
  for (const Access &access : round.accesses) {
    const double copies = copiesLeft(layout.factors)[access.index].accesses;
    accesses += copies * ofAccess(access, layout);
    const auto conversion = round.conversions.find(model_.patterns[0].accesses()[access.index].instruction);
    arithmetic +=
        conversion != round.conversions.end() ? copies * VectorStep * registers(conversion->second, layout) : 0;
  }
  for (const auto &[kind, count] : round.carried)
    carried += count * layout.copies(kind.varies & ~round.runsInTurn) * registers(kind, layout);

  const double waiting = round.chain * layout.copies(round.runsInTurn);
  const double room = (model_.launch.device.simdWidth == 16 ? 32 : 16) - Temporaries;
  const bool hasBands = round.loop && canRunInBands(model_.loops, *round.loop, layout.bandTrips);
  const double barriers = round.barriers + (hasBands ? 1.0 / layout.bandTrips : 0);
  return std::cbrt(std::pow(arithmetic, 3) + std::pow(accesses, 3) + std::pow(waiting, 3) +
                   std::pow(ofMisses(round, layout), 3)) +
         Spill * std::max(0.0, carried - room) * std::max(1.0, round.chain / FloatLatency) *
             layout.copies(round.runsInTurn) +
         barriers * (Barrier + (Load + Store) * carried);
}

/// A work-item that is `busy` for so many cycles also has to wait for its share of each buffer to stream by.
double CpuEstimate::ofStreams(const Layout &layout, double busy) {
  llvm::DenseMap<const Value *, double> bytes;
  std::set<const Value *> rows;
  for (const Access &access : rounds_.front().accesses) {
    const AccessPattern::WeightedAccess &alongLanes = model_.patterns[layout.lanes].accesses()[access.index];
    if (alongLanes.stride == 0 || alongLanes.instruction->operand(0)->type().space() == Space::Local)
      continue;
    bytes[alongLanes.base] = accessedType(*alongLanes.instruction).size();
    if (alongLanes.isContiguous())
      rows.insert(alongLanes.base);
  }
  double total = 0;
  for (double each : llvm::make_second_range(bytes))
    total += each;
  const bool isCached = total * double(volume(model_.launch.grid.globalSize)) < double(model_.launch.device.cacheBytes);
  const double streams = model_.scope == MergeScope::Grid ? double(rows.size()) * layout.copies(7) : 0;
  return std::hypot(busy, total / (isCached ? CachedBytes : UncachedBytes) * (1 + Crowding * streams));
}

/// In a tree reduction, the upper part of a group has nothing to do after the first step, yet a CPU still takes each of
/// its vectors through every test. If those work-items are merged into the lowest ones, the tests become constants.
double CpuEstimate::shareLeftByIdleItems(uint64_t factor) {
  if (model_.scope == MergeScope::Grid || factor == 1)
    return 1;
  if (!upperHalfShare_) {
    IdRanges ids = model_.launch.ids();
    ids.local[0].low = int64_t(model_.sizes[0] / 2);
    upperHalfShare_ =
        double(KernelModel(model_.launch, ids, MergeScope::Group).instructions) / double(model_.instructions);
  }
  return (1 + double(factor - 1) * *upperHalfShare_) / double(factor);
}

unsigned CpuEstimate::packedWidth(unsigned lanes) const {
  unsigned bytes = 0;
  for (const AccessPattern::WeightedAccess &access : model_.patterns[lanes].accesses())
    if (access.stride != 0 && !accessedType(*access.instruction).isVector())
      return 1;
  for (const Round &round : rounds_)
    for (const ValueKind &kind : llvm::make_first_range(round.work))
      if (kind.isIrregular >> lanes & 1) {
        if (kind.elements == 1)
          return 1;
        bytes = std::max(bytes, std::bit_ceil(kind.elements) * kind.elementBytes);
      }
  return bytes > 4 ? std::max(4 * model_.launch.device.simdWidth / bytes, 1U) : 1;
}

bool CpuEstimate::waitsForOwnVectors(unsigned lanes) const {
  return llvm::any_of(rounds_, [&](const Round &round) {
    return round.chain > 0 && !(round.runsInTurn >> lanes & 1) &&
           llvm::any_of(llvm::make_first_range(round.carried), [](const ValueKind &kind) { return kind.elements > 1; });
  });
}

double CpuEstimate::instructions(const Candidate &candidate) {
  return double(model_.instructions * volume(*candidate.coarsening)) * shareLeftByIdleItems((*candidate.coarsening)[0]);
}

double CpuEstimate::instructions(const Candidate &candidate, const Tiling &tiling) {
  double moves = 0;
  for (const std::vector<Tile> &tiles : tiling.tiles)
    for (const Tile &tile : tiles)
      moves += double(llvm::divideCeil(tile.elements() / tile.fields, volume(tiling.group))) *
               (tile.pitches[tile.order[0]] == 1 ? 1 : candidate.width);
  return instructions(candidate) + MoveInstructions * moves;
}

double CpuEstimate::ofVector(const Layout &layout) {
  double sum = 0;
  for (const Round &round : rounds_)
    sum += round.weight * ofRound(round, layout);
  return sum;
}

double CpuEstimate::cycles(const Candidate &candidate) {
  const unsigned simd = model_.launch.device.simdWidth;
  // In bands, every vector makes the tests for the border that the model is without.
  const double testing = candidate.bandTrips != 0U && model_.edges(*candidate.lanes) != 0
                             ? std::max(1.0, double(costOf(model_.launch.kernel)) / double(model_.instructions))
                             : 1;
  double best = INFINITY;
  for (unsigned width : std::set{1U, packedWidth(*candidate.lanes), simd, 2 * simd, 4 * simd}) {
    if (candidate.width != 0 && width != candidate.width)
      continue;
    const Layout layout{*candidate.lanes, width, *candidate.bandTrips, *candidate.coarsening};
    const double row = double(model_.sizes[layout.lanes]) / double(layout.factors[layout.lanes]);
    const double busy = testing * ofVector(layout) * shareLeftByIdleItems(layout.factors[0]) * std::ceil(row / width) /
                        row / layout.copies(7);
    best = std::min(best, ofStreams(layout, width == 4 * simd ? busy * WidestDoubt : busy));
  }
  return best;
}

bool CpuEstimate::gainsFromBlocks(const Candidate &candidate, unsigned block) {
  const unsigned width = 2 * model_.launch.device.simdWidth, widthInBlock = std::min(width, block);
  const uint64_t row = model_.sizes[*candidate.lanes], edges = model_.edges(*candidate.lanes);
  // Blocks run in whole rows, where the driver would have chosen narrow strips for the caches.
  const bool needsStrips = llvm::any_of(model_.patterns[*candidate.lanes].accesses(),
                                        [](const auto &access) { return access.distance >= CacheLineBytes; });
  if (needsStrips || (edges == 0 && rounds_.size() > 1))
    return false;
  auto ofLane = [&](unsigned lanes) { return ofVector({*candidate.lanes, lanes, 0, *candidate.coarsening}) / lanes; };
  const double alone = ofLane(1), atEnds = edges != 0 || row % width != 0 ? double(edges + width) : 0;
  const double without = double(llvm::alignTo(row, width)) * ofLane(width) * (atEnds != 0 ? TestingForEnds : 1) +
                         atEnds * alone * ShareAtBorder;
  const double with =
      double(llvm::alignTo(row, block)) * (ofLane(widthInBlock) + BlockStart / block) + double(edges) * alone;
  return atEnds != 0 && ofLane(width) < alone && with < without;
}

double CpuEstimate::cycles(const Candidate &candidate, const Tiling &tiling) {
  const Layout unstaged{*candidate.lanes, candidate.width, 0, *candidate.coarsening};
  const double vectors = double(volume(tiling.group)) / candidate.width;
  double block = 0;
  for (const Round &round : rounds_) {
    Layout layout = unstaged;
    layout.tiles = tiling.tilesOf(round.loop);
    const double staged = layout.tiles.empty() ? 0 : 1 - std::fmod(round.trips, tiling.trips) / round.trips;
    double moving = vectors * 2 * (Barrier + (Load + Store) * layout.copies(7) * 2);
    for (const Tile &tile : layout.tiles)
      moving += tiling.keepsRecords
                    ? double(tile.elements()) / tile.fields * PackingAlone / candidate.width
                    : double(tile.elements()) * (tile.pitches[tile.order[0]] == 1 ? Packing : Transposing);
    block += round.weight * ((1 - staged) * vectors * ofRound(round, unstaged) +
                             staged * (vectors * ofRound(round, layout) + moving / tiling.trips));
  }
  const auto threads = double(std::max(model_.launch.device.computeUnits, 1U)), items = double(volume(model_.sizes));
  const double border = items - double(tiling.size(0) * tiling.size(1) * tiling.size(2));
  return (block * std::ceil(double(volume(tiling.blocks)) / threads) * threads +
          border * BorderSlowdown * block / double(volume(tiling.block))) /
         items;
}

} // namespace krn::passes
