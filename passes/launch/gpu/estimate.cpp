// A launch takes about as long as the longest of these, which overlap: issuing its instructions, its requests to the
// first-level cache, its traffic with the second level and with memory, starting its groups, and the waits of as many
// waves of groups as its registers and local memory force.
//
// The figures are cycles of Hopper, fitted to kernels of many kinds. They need only rank the candidates of one kernel.
#include "passes/launch/gpu/estimate.h"

#include "passes/analysis/induction.h"
#include "passes/loops/passes.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>
#include <numeric>

namespace krn::passes {
using namespace ir;
namespace {

// A multiprocessor.
constexpr double Warp = 32, IssueRate = 4;
constexpr double RegisterFile = 65536, MostRegisters = 255, LocalBytes = 160 << 10, MostGroups = 32, MostItems = 2048;
constexpr double LineBytes = 128, SectorBytes = 32;
constexpr int64_t WideBytes = 16;
constexpr double FarRate = 32, MemoryRate = 16; ///< In bytes.

constexpr double MemoryLatency = 1000, CacheLatency = 500, BarrierLatency = 50;
constexpr double BarrierGap = 200;  ///< In which a whole group idles, and only other groups can work.
constexpr double Straggling = 0.06; ///< The share of its time in which a group waits for its last warp.
constexpr double OwnStep = 1.5;     ///< Between two instructions of one warp.
constexpr double GroupStart = 1.15; ///< The whole device starts one group in this time.
constexpr double SumsEnd = 9;       ///< And takes in the sums of one.
constexpr double EdgeWarps = 1.5;   ///< For each row of a grid that has edges.
constexpr double EdgeCode = 1.5;    ///< Times the code of a work-item inside, since it keeps its tests.
constexpr double WarpStart = 12;    ///< Instructions for the ids and the arguments.
constexpr double IntegerStep = 1.5, DoubleStep = 2.5, IndexStep = 0.3;
constexpr double LeastRequest = 2.7;  ///< Of a load from a buffer.
constexpr double Missing = 1.5;       ///< Times as many in a loop, where lines are evicted and fetched again.
constexpr double Rolled = 8;          ///< The instructions that a trip loses in a strip too long to unroll.
constexpr double PartialSector = 2;   ///< A store that fills no whole sector.
constexpr double ShortRun = 32;       ///< The bytes that each run of memory costs beside its own.
constexpr double SpareRegisters = 20; ///< For addresses and for the assembler's scheduling.
constexpr double OwnAddresses = 3;    ///< Registers for each move of a tile whose sides are not powers of two.
constexpr double Slack = 1.1;         ///< Times the registers that the values need, or the assembler spills.
constexpr double UsualTrips = 4;      ///< Whose loads start together in a loop that is only unrolled.
constexpr double LongestStrip = 1400; ///< The instructions to which a strip is unrolled.
constexpr double AccessCode = 2;      ///< The instructions that each element of an access has before they are merged.
constexpr double LoadsAtOnce = 24;    ///< In words. Without batches, the assembler starts no more together.
constexpr double FewRegisters = 64;   ///< Below this, the assembler knows best how many to use.
constexpr double Overlap = 2.5;       ///< The norm by which the limits add up.
constexpr double WorthWidening = 0.2; ///< The share of its loads that a group must save for the conflicts of banks.

double longestOf(std::initializer_list<double> times) {
  double sum = 0;
  for (double time : times)
    sum += std::pow(time, Overlap);
  return std::pow(sum, 1 / Overlap);
}

bool isLocal(const Instruction &access) { return access.operand(0)->type().space() == Space::Local; }

/// Of a group's warps, those that a test of the local id lets into a block.
double shareOfWarps(const KernelModel &model, const Ranges &ranges, const Block &block) {
  auto items = double(model.sizes[0]);
  for (Value *id : queriesOf(model.function, Op::LocalId, 0))
    for (const Use &use : id->uses())
      if (const Range range = use.user->is(Op::Narrow) ? ranges.at(use.user, &block) : ranges.at(id, &block);
          range.isNatural())
        items = std::min(items, double(range.high - range.low) + 1);
  return std::ceil(items / Warp) / std::ceil(double(model.sizes[0]) / Warp);
}

} // namespace

uint64_t neighboursInLane(const KernelModel &model, unsigned lanes, uint64_t factor) {
  const AccessPattern &pattern = model.patterns[lanes];
  const uint64_t neighbours = std::gcd(factor, WideBytes / std::gcd(WideBytes, pattern.contiguousBytes()));
  const bool isWorthIt = model.scope == MergeScope::Grid || pattern.loadsSaved(neighbours) >= WorthWidening;
  return isWorthIt && pattern.staysAligned(neighbours) ? neighbours : 1;
}

struct GpuEstimate::Shape {
  unsigned lanes;
  Size3 factors, mergedGroups, group;
  Size3 neighbours; ///< Of the merged work-items. The others lie far apart.
  const Tiling *tiling;

  double items() const { return double(volume(group)); }
  double copies(Dimensions dimensions) const {
    double product = 1;
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      product *= double(dimensions >> dimension & 1 ? factors[dimension] : 1) *
                 double(dimensions >> (3 + dimension) & 1 ? mergedGroups[dimension] : 1);
    return product;
  }
};

void GpuEstimate::Cost::add(const Cost &other, double times) {
  for (auto part : {&Cost::issue, &Cost::requests, &Cost::farBytes, &Cost::waiting, &Cost::barriers, &Cost::waste})
    this->*part += times * other.*part;
  trips += times * other.trips;
}

GpuEstimate::GpuEstimate(const KernelModel &model)
    : model_(model), ranges_(model.function, model.loops, model.ids),
      rounds_(roundsOf(model, [&](const Block &block) { return shareOfWarps(model, ranges_, block); })),
      live_(liveWordsOf(model, rounds_)) {
  for (const Round &round : rounds_) {
    llvm::MapVector<std::pair<const Value *, unsigned>, double> bytes; // By buffer, and whether it is a store.
    batchable_.push_back(round.loop ? tripsToBatch(model.loops, *round.loop, ranges_) : 0);
    for (const Round::Access &access : round.accesses) {
      const AccessPattern::WeightedAccess &first = model.patterns[0].accesses()[access.index];
      const double size = accessedType(*first.instruction).size();
      double count = round.weight, span = size + access.tripStride * round.trips;
      for (unsigned dimension = 0; dimension < 3; ++dimension) {
        const auto ids = double(access.varies >> dimension & 9 ? model.launch.grid.globalSize[dimension] : 1);
        count *= ids;
        span += (ids - 1) * std::abs(double(model.patterns[dimension].accesses()[access.index].stride.value_or(size)));
      }
      const auto relatives = llvm::count_if(round.accesses, [&](auto &other) { return other.family == access.family; });
      double &most = bytes[{first.base, first.instruction->is(Op::Store)}];
      most = isLocal(*first.instruction) ? 0 : std::max(most, std::min(span, count * size * double(relatives)));
    }
    for (double each : llvm::make_second_range(bytes))
      memoryBytes_ += each;
  }
}

bool GpuEstimate::isGuessing() const {
  return llvm::any_of(model_.patterns[0].accesses(), [&](const AccessPattern::WeightedAccess &access) {
    return !access.stride && model_.loops.of(access.instruction->block());
  });
}

bool GpuEstimate::canBatch(uint64_t trips) const { return std::ranges::max(batchable_) >= trips; }

/// Accesses that go straight to memory, over so many trips. Those of one aligned piece become one instruction.
void GpuEstimate::addFamily(const Round &round, llvm::ArrayRef<const Round::Access *> family, const Shape &shape,
                            double trips, Cost &cost) const {
  const Round::Access &first = *family.front();
  const AccessPattern::WeightedAccess &along = model_.patterns[shape.lanes].accesses()[first.index];
  const auto size = int64_t(accessedType(*along.instruction).size());
  const bool joinsTrips = round.loop && first.tripStride != 0 && first.tripStride < WideBytes;
  std::vector<int64_t> offsets;
  for (const Round::Access *access : family)
    for (int64_t trip = 0; trip < (joinsTrips ? std::min<int64_t>(trips, WideBytes) : 1); ++trip)
      offsets.push_back(model_.patterns[0].accesses()[access->index].offset.constant +
                        trip * int64_t(first.tripStride));
  double apart =
      first.share * shape.copies(first.varies & 070) * (joinsTrips ? std::max(1.0, trips / WideBytes) : trips);
  double sharers = 1, inTurn = 1;
  int64_t piece = WideBytes;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    const AccessPattern &pattern = model_.patterns[dimension];
    const std::optional<int64_t> stride = pattern.accesses()[first.index].stride;
    const bool isInTurn = pattern.replication().isInRegion(along.instruction->block());
    const uint64_t together = stride && !isInTurn ? shape.neighbours[dimension] : 1;
    inTurn *= isInTurn && !(round.runsInTurn >> dimension & 1) ? double(shape.factors[dimension]) : 1;
    sharers *= stride == 0 ? double(shape.group[dimension]) : 1;
    if (stride == 0 && !isInTurn)
      continue;
    apart *= double(shape.factors[dimension]) / double(together);
    piece = std::gcd(piece, stride ? *stride * int64_t(shape.neighbours[dimension]) : size);
    for (size_t index = 0, count = offsets.size() * (together - 1); index < count; ++index)
      offsets.push_back(offsets[index] + *stride);
    llvm::sort(offsets);
    offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  }
  piece = std::max(piece, std::min(size, WideBytes));
  llvm::SmallDenseSet<int64_t, 32> pieces;
  for (int64_t offset : offsets)
    for (int64_t part = 0; part < size; part += piece)
      pieces.insert((offset + part) & -piece);
  const double elements = apart * double(offsets.size()), bytes = elements * double(size);
  // A load may take in more than it needs, but a store must leave the gaps alone.
  const bool hasGaps = along.instruction->is(Op::Store) && bytes < apart * double(pieces.size() * piece) * 7 / 8;
  const double count = hasGaps ? elements : apart * double(pieces.size());
  cost.code += AccessCode * elements / first.share;

  // A warp that is longer than a row of the group goes on in the next.
  const double row = std::min(Warp, double(shape.group[shape.lanes]));
  const double rows =
      model_.patterns[dimensionsBeside(shape.lanes)[0]].accesses()[first.index].stride == 0 ? 1 : Warp / row;
  const double step = std::abs(double(along.stride.value_or(SectorBytes / 2))) * double(shape.neighbours[shape.lanes]);
  const double words = bytes / count / 4, lines = rows * std::clamp(row * step / LineBytes, 1 / rows, row);
  if (isLocal(*along.instruction)) {
    const double conflicts =
        step != 0 ? double(std::gcd(std::max(int64_t(step) / 4, int64_t(1)), 32)) * row * rows / Warp : 1;
    cost.requests += count * std::max({1.0, words / 2, conflicts});
  } else if (along.instruction->is(Op::Store)) {
    cost.requests += count * (step > bytes / count ? PartialSector * Warp * std::min(1.0, step / SectorBytes) : lines);
    cost.waste = std::max(cost.waste, step == 0 ? 0 : ShortRun / (step >= LineBytes ? bytes : row * step));
  } else {
    cost.requests += count * std::max({LeastRequest, words, lines}) * (round.loop ? Missing : 1);
    cost.registers += bytes / 4 / inTurn;
    if (joinsTrips && step >= LineBytes)
      cost.waste = std::max(cost.waste, ShortRun / std::max(SectorBytes, trips * first.tripStride));
    const double latency =
        sharers > 1 || (joinsTrips && trips * first.tripStride < SectorBytes) ? CacheLatency : MemoryLatency;
    cost.waiting = std::max(cost.waiting, latency * inTurn * (along.stride ? 1 : 1.5));
  }
  // Bytes and shorts have to be taken out of their words, or put into them.
  const double element = accessedType(*along.instruction).scalar().size();
  cost.issue += count + (element < 4 ? IntegerStep * (bytes / element - count) : 0);
  if (!isLocal(*along.instruction) && first.tripStride >= SectorBytes)
    cost.farBytes += bytes * Warp / sharers;
}

/// Moving a tile once, and using it for all its trips.
void GpuEstimate::addTile(const Tile &tile, const Shape &shape, Cost &cost) const {
  const Stream &stream = *tile.stream;
  const auto size = double(stream.element().size()), run = double(tile.run);
  const double moves = std::ceil(double(tile.elements()) / run / shape.items()), words = std::max(1.0, run * size / 4);
  const auto contiguous = double(tile.contiguousBytes());
  const double localMoves = tile.pitches[tile.order[0]] == 1 ? 1 : run;
  const double uses =
      shape.copies(stream.dimensions) * double(tile.extents[Trips] * tile.extents[Members]) / double(tile.readTogether);
  const double readers =
      stream.dependsOn(shape.lanes) ? std::clamp(double(shape.group[shape.lanes]) / Warp, 0.5, 1.0) : 0.5;
  cost.issue += moves * (2 + localMoves) + uses;
  cost.code += AccessCode * uses * double(tile.readTogether);
  cost.movingCode += AccessCode * moves * run * 2;
  cost.requests += moves * (std::max(words, std::min(Warp, Warp * run * size / contiguous)) + words) +
                   uses * std::max(1.0, double(tile.readTogether) * stream.stagedElement().size() / 4 * readers);
  cost.farBytes += double(tile.elements()) * size * std::max(1.0, SectorBytes / contiguous) * Warp / shape.items();
  if (stream.isStore())
    return;
  const bool isOwn = double(tile.extents[0] * tile.extents[1] * tile.extents[2]) >= shape.items() * shape.copies(7);
  cost.registers += moves * (std::max(run, words) + (std::has_single_bit(tile.elements()) ? 0 : OwnAddresses));
  cost.waiting = std::max(cost.waiting, isOwn ? MemoryLatency : CacheLatency);
  cost.waste = std::max(cost.waste, isOwn ? ShortRun / contiguous : 0);
}

GpuEstimate::Cost GpuEstimate::ofTrip(const Round &round, const Shape &shape, llvm::ArrayRef<Tile> tiles,
                                      unsigned batchTrips) const {
  double arithmetic = 0;
  auto addWork = [&](const ValueKind &kind, double count) {
    const bool isIndex = !kind.isFloat && !kind.isIrregular && kind.elements == 1;
    const double step = isIndex ? IndexStep : !kind.isFloat ? IntegerStep : kind.elementBytes == 8 ? DoubleStep : 1;
    arithmetic += count * kind.elements * step * shape.copies(isIndex ? kind.varies & round.runsInTurn : kind.varies);
  };
  for (const auto &[kind, count] : round.work)
    addWork(kind, count);
  for (const auto &[load, kind] : round.conversions)
    addWork(kind, 0.5);

  llvm::SmallDenseSet<const Instruction *, 16> staged;
  Cost stages;
  for (const Tile &tile : tiles) {
    addTile(tile, shape, stages);
    for (const Stream::Part &part : tile.stream->parts)
      staged.insert(part.access);
  }
  llvm::MapVector<std::pair<size_t, const Block *>, llvm::SmallVector<const Round::Access *>> families;
  for (const Round::Access &access : round.accesses)
    if (const Instruction *instruction = model_.patterns[0].accesses()[access.index].instruction;
        !staged.contains(instruction))
      families[{access.family, instruction->block()}].push_back(&access);
  const double together = batchTrips != 0 ? batchTrips
                          : round.loop && round.loop->isInnermost
                              ? std::clamp(std::floor(200 / (arithmetic + 1)), 1.0, std::min(UsualTrips, round.trips))
                              : 1;
  Cost direct;
  for (const auto &family : llvm::make_second_range(families))
    addFamily(round, family, shape, together, direct);

  if (batchTrips == 0 && round.loop)
    direct.waiting *= std::max(1.0, direct.registers / LoadsAtOnce);

  const double stageTrips = tiles.empty() ? 1 : shape.tiling->trips;
  const double barriers = round.barriers + (tiles.empty() ? 0 : 2 / stageTrips);
  const double turns = shape.copies(round.runsInTurn);
  auto perTrip = [&](double Cost::*part) { return direct.*part / together + stages.*part / stageTrips; };
  Cost cost{arithmetic + perTrip(&Cost::issue) + 2 * barriers, perTrip(&Cost::requests), perTrip(&Cost::farBytes)};
  cost.waiting = std::max(turns * round.chain, std::hypot(cost.issue * OwnStep, stages.waiting / stageTrips)) +
                 turns * direct.waiting / together + barriers * BarrierLatency;
  cost.registers = stages.registers + std::min(direct.registers / turns, batchTrips != 0 ? MostRegisters
                                                                         : round.loop    ? LoadsAtOnce / 2
                                                                                         : 0);
  cost.code = arithmetic + perTrip(&Cost::code);
  cost.movingCode = stages.movingCode;
  cost.barriers = barriers, cost.trips = 1;
  cost.waste = std::max(stages.waste, direct.waste);
  return cost;
}

GpuEstimate::Verdict GpuEstimate::of(const Candidate &candidate, const Tiling *tiling) {
  Shape shape{*candidate.lanes, *candidate.coarsening, *candidate.mergedGroups,
              *candidate.group, *candidate.coarsening, tiling};
  const uint64_t along = shape.factors[shape.lanes];
  shape.neighbours[shape.lanes] =
      tiling ? tiling->neighbours(shape.lanes) : neighboursInLane(model_, shape.lanes, along);
  double groups = 1;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    groups *= tiling ? double(tiling->blocks[dimension])
                     : std::ceil(double(model_.launch.grid.globalSize[dimension]) /
                                 (shape.copies(9 << dimension) * double(shape.group[dimension])));
  const double warps = std::ceil(shape.items() / Warp);
  const double roomiest = std::min(MostRegisters, RegisterFile / (warps * Warp));

  Cost all{.issue = WarpStart};
  Verdict verdict;
  bool hasLongLoop = false;
  for (auto [round, live, batchable] : llvm::zip(rounds_, live_, batchable_)) {
    const llvm::ArrayRef<Tile> tiles = tiling ? tiling->tilesOf(round.loop) : llvm::ArrayRef<Tile>();
    const unsigned batchTrips = tiles.empty() && batchable >= *candidate.batchTrips ? *candidate.batchTrips : 0;
    const double strip = std::max(tiles.empty() ? batchTrips : tiling->trips, 1U);
    const Cost inStrips = ofTrip(round, shape, tiles, batchTrips);
    const double left = std::fmod(round.trips, strip) / round.trips;
    all.add(inStrips, round.weight * (1 - left) *
                          (inStrips.issue * strip > LongestStrip && strip > 1 ? 1 + Rolled / inStrips.issue : 1));
    if (left != 0)
      all.add(ofTrip(round, shape, {}, 0), round.weight * left);

    double registers = SpareRegisters + inStrips.registers;
    for (auto [dimensions, words] : live)
      registers += words * shape.copies(dimensions & ~round.runsInTurn);
    all.registers = std::max(all.registers, registers * Slack);
    all.requests += round.weight * inStrips.issue * std::max(0.0, 1 - roomiest / registers);
    const bool isStraight = batchTrips != 0 || inStrips.issue * strip <= LongestStrip;
    verdict.instructions +=
        inStrips.movingCode + (isStraight ? inStrips.code * strip : std::max(inStrips.code, LongestStrip / 2));
    hasLongLoop |= round.loop && !round.accesses.empty();
  }

  // Edges run apart, with code of their own. Those of a row take warps that are mostly idle.
  for (unsigned dimension = 0; dimension < 3 && !tiling && model_.scope == MergeScope::Grid; ++dimension)
    if (const uint64_t factor = shape.factors[dimension],
        inside = model_.ids.global[dimension].high - model_.ids.global[dimension].low + 1;
        factor > 1 && inside / factor * factor != model_.sizes[dimension]) {
      verdict.instructions *= 1 + EdgeCode / double(factor);
      all.add(all, dimension == shape.lanes ? EdgeWarps * Warp / double(model_.sizes[dimension]) : 0);
    }

  const auto units = double(std::max(model_.launch.device.computeUnits, 1U));
  const auto localBytes =
      double(tiling ? tiling->localBytes()
                    : mergedLocalBytes(model_.launch, model_.function, model_.groups, shape.mergedGroups).value_or(0));
  // Each quarter of a multiprocessor has its own registers, and hands them out in eights.
  const double perQuarter =
      std::floor(RegisterFile / IssueRate / Warp / (8 * std::ceil(std::min(all.registers, roomiest) / 8)));
  const double each = std::ceil(groups / units);
  const double resident =
      std::max(1.0, std::floor(std::min({each, MostGroups, MostItems / Warp / warps, LocalBytes / (localBytes + 1),
                                         perQuarter * IssueRate / warps})));
  const double budget = std::min(
      MostRegisters, 8 * std::floor(RegisterFile / IssueRate / Warp / std::ceil(resident * warps / IssueRate) / 8));
  verdict.registers = hasLongLoop && budget >= FewRegisters ? unsigned(budget) : 0;
  verdict.cycles =
      longestOf(
          {each * warps * all.issue / IssueRate, each * warps * all.requests, each * warps * all.farBytes / FarRate,
           memoryBytes_ * (1 + all.waste / all.trips) / (MemoryRate * units),
           groups * (candidate.summedWords > 0U ? SumsEnd : GroupStart), std::ceil(each / resident) * all.waiting}) *
          (1 + Straggling / (resident * resident)) +
      each * all.barriers * BarrierGap / (resident * resident);
  return verdict;
}

} // namespace krn::passes
