// Lists the legal candidates for a CPU, and ranks them by their estimates.
#include "passes/launch/cpu/choice.h"

#include "passes/analysis/aliases.h"
#include "passes/analysis/call_graph.h"
#include "passes/analysis/summary.h"
#include "passes/launch/cpu/bands.h"
#include "passes/launch/cpu/estimate.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MathExtras.h>

#include <cmath>

namespace krn::passes {
using namespace ir;
namespace {

constexpr std::array<uint64_t, 4> Factors{1, 2, 4, 8};
constexpr std::array<unsigned, 3> BandTrips{4, 8, 32};
constexpr uint64_t MaxProduct = 8;            ///< Of all the factors.
constexpr uint64_t MaxInstructions = 1600;    ///< Of the merged kernel, to bound the time that estimating takes.
constexpr uint64_t ItemsPerThread = 512;      ///< The work-items that must remain, for the threads to share out evenly.
constexpr uint64_t ScalarItemsPerThread = 16; ///< The same, if they run one at a time.
// The shapes of staging. A block's tiles should fill about half of the second-level cache.
constexpr std::array<uint64_t, 6> StagedFactors{1, 2, 3, 4, 6, 12};
constexpr std::array<uint64_t, 2> VectorsInBlock{4, 8};
constexpr std::array<unsigned, 2> StagedTrips{64, 128};
constexpr unsigned WidestStep = 16; ///< A block's side counts no more lanes than these for a vector.
constexpr uint64_t BlockRows = 192, FewestBlockRows = 24, BlocksPerThread = 4;
constexpr double StagingDoubt = 1.05;
/// The estimate is rough, so each step away from the kernel as it was written must gain this much.
constexpr double Doubt = 1.03;
/// Code of this many instructions takes so long to compile that it must be twice as fast to be worth it.
constexpr double LargeSize = 3000;
constexpr size_t MostRunnersUp = 3;
constexpr double Hopeless = 2; ///< A candidate that is estimated to take this many times as long is not worth timing.

std::vector<unsigned> legalLanes(const KernelModel &model, const Candidate &wanted) {
  if (wanted.lanes)
    return {*wanted.lanes};
  std::vector<unsigned> dimensions{0};
  for (unsigned dimension : {1, 2})
    if (model.sizes[dimension] >= model.launch.device.simdWidth)
      dimensions.push_back(dimension);
  return dimensions;
}

/// The driver merges along the lanes itself, by widening its vectors. It cannot do that across a group, nor for
/// work-items that run one at a time. Merging those interleaves their loops.
std::vector<Size3> legalFactors(const KernelModel &model, const CpuEstimate &estimate, const Candidate &wanted,
                                unsigned lanes) {
  if (wanted.coarsening)
    return {*wanted.coarsening};
  const uint64_t items = volume(model.launch.grid.globalSize);
  std::vector<Size3> all{{1, 1, 1}};
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    for (size_t index = 0, count = all.size(); index < count; ++index)
      for (uint64_t factor : llvm::drop_begin(Factors)) {
        const uint64_t product = volume(all[index]) * factor;
        const bool interleaves = dimension == lanes && model.scope == MergeScope::Grid;
        if ((!interleaves || estimate.waitsForOwnVectors(lanes)) && model.canMerge(dimension, factor) &&
            product <= MaxProduct && product * model.instructions <= MaxInstructions &&
            items / product >= (interleaves ? ScalarItemsPerThread : ItemsPerThread) * model.launch.device.computeUnits)
          all.emplace_back(Size3(all[index]))[dimension] = factor;
      }
  return all;
}

std::vector<unsigned> legalBands(const KernelModel &model, const Candidate &wanted, unsigned lanes,
                                 const Size3 &factors) {
  std::vector<unsigned> all;
  for (unsigned trips :
       wanted.bandTrips ? llvm::ArrayRef<unsigned>(*wanted.bandTrips) : llvm::ArrayRef<unsigned>(BandTrips))
    if (trips != 0 && groupForBands(model, lanes, factors, trips))
      all.push_back(trips);
  if (all.empty() || !wanted.bandTrips)
    all.insert(all.begin(), 0);
  return all;
}

/// Whether a work-item may run twice, even on two threads at once: it reads nothing that the kernel writes.
bool isRepeatable(const Function &kernel) {
  const std::vector<ParameterUsage> usage = summarise(kernel).parameters;
  Aliases aliases;
  return !findInstruction(kernel, [&](const Instruction &each) {
    if (!each.has(Writes) || each.operand(0)->type() == Type::pointer(Space::Private))
      return false;
    const auto *buffer = each.is(Op::Store) ? dyn_cast_or_null<Parameter>(aliases.objectOf(each.operand(0))) : nullptr;
    return !buffer || !buffer->noAlias || usage[buffer->index()].isRead;
  });
}

/// The widest that pays, since the driver's vectors can be no wider; or 0.
unsigned chooseBlock(const KernelModel &model, CpuEstimate &estimate, const Candidate &candidate,
                     const Candidate &wanted) {
  if (model.scope == MergeScope::Group || model.launch.grid.groupSize || candidate.bandTrips != 0U ||
      candidate.stagedTrips || (*candidate.coarsening)[*candidate.lanes] != 1 || !isRepeatable(model.launch.kernel))
    return 0;
  const uint64_t size = model.sizes[*candidate.lanes], edges = model.edges(*candidate.lanes);
  auto fits = [&](unsigned block) {
    return block != 0 && size - edges >= block && edges <= llvm::divideCeil(size, block);
  };
  if (wanted.block)
    return fits(*wanted.block) ? *wanted.block : 0;
  for (const unsigned registers : {4, 2, 1})
    if (const unsigned block = registers * model.launch.device.simdWidth;
        fits(block) && estimate.gainsFromBlocks(candidate, block))
      return block;
  return 0;
}

struct Entry {
  Candidate candidate;
  double cycles = INFINITY, score = INFINITY;
};

/// Into how many blocks to cut `height` rows: more if the threads would otherwise get few, and unequal numbers.
uint64_t slicesOf(uint64_t height, uint64_t columns, uint64_t threads) {
  uint64_t slices = llvm::divideCeil(height, BlockRows);
  while (slices * columns % threads != 0 && slices * columns < BlocksPerThread * threads &&
         height / (slices + 1) >= FewestBlockRows)
    ++slices;
  return slices;
}

/// The best way to pack a loop's operands for the caches. As many rows are merged as the registers hold.
/// Its score is infinite if there is no way.
Entry bestStaged(const Streams &streams, CpuEstimate &estimate, unsigned lanes, unsigned width) {
  const KernelModel &model = streams.model;
  Entry best;
  for (unsigned rows : dimensionsBeside(lanes))
    for (uint64_t factor : StagedFactors)
      for (uint64_t vectors : VectorsInBlock)
        for (unsigned trips : StagedTrips) {
          const uint64_t height = model.ids.global[rows].high - model.ids.global[rows].low + 1;
          if ((factor > 1 && !model.canMerge(rows, factor)) || height < 2 * factor ||
              factor * model.instructions > MaxInstructions)
            continue;
          Candidate candidate{.lanes = lanes,
                              .coarsening = Size3{1, 1, 1},
                              .bandTrips = 0,
                              .width = width,
                              .group = Size3{1, 1, 1},
                              .stagedTrips = trips};
          (*candidate.coarsening)[rows] = factor;
          const uint64_t side = vectors * std::min(width, WidestStep);
          const uint64_t slices = slicesOf(height, llvm::divideCeil(model.sizes[lanes], side),
                                           std::max(model.launch.device.computeUnits, 1U));
          (*candidate.group)[lanes] = side;
          (*candidate.group)[rows] = std::min(height / factor, llvm::divideCeil(height, factor * slices));
          const Tiling tiling(streams, candidate);
          if (!tiling.isLegal())
            continue;
          const double cycles = estimate.cycles(candidate, tiling);
          const double score = cycles * StagingDoubt * (1 + estimate.instructions(candidate, tiling) / LargeSize);
          if (score < best.score)
            best = {candidate, cycles, score};
        }
  return best;
}

} // namespace

std::vector<Candidate> rankForCpu(const KernelModel &model, const Streams *streams, const Candidate &wanted) {
  CpuEstimate estimate(model);
  std::vector<Entry> entries;
  for (unsigned lanes : legalLanes(model, wanted))
    for (const Size3 &factors : legalFactors(model, estimate, wanted, lanes)) {
      const bool interleaves = !wanted.coarsening && model.scope == MergeScope::Grid && factors[lanes] > 1;
      for (unsigned trips : legalBands(model, wanted, lanes, factors))
        entries.push_back(
            {{.lanes = lanes, .coarsening = factors, .bandTrips = trips, .width = interleaves ? 1U : 0U}});
    }

  for (auto &[candidate, cycles, score] : entries) {
    const auto product = double(volume(*candidate.coarsening));
    const double steps = std::log2(product) + (candidate.lanes != 0U) + (candidate.bandTrips != 0U);
    cycles = estimate.cycles(candidate);
    score = cycles * std::pow(Doubt, steps) * (1 + estimate.instructions(candidate) / LargeSize);
  }
  if (streams && !wanted.coarsening && !wanted.bandTrips)
    for (unsigned lanes : legalLanes(model, wanted))
      for (const unsigned width : {2 * model.launch.device.simdWidth, estimate.packedWidth(lanes)})
        if (const Entry staged = bestStaged(*streams, estimate, lanes, width); staged.candidate.lanes)
          entries.push_back(staged);
  llvm::stable_sort(entries, [](const Entry &a, const Entry &b) { return a.score < b.score; });

  std::vector<Candidate> ranking;
  for (auto &[candidate, cycles, score] : llvm::MutableArrayRef<Entry>(entries).take_front(1 + MostRunnersUp)) {
    candidate.block = chooseBlock(model, estimate, candidate, wanted);
    if (entries.size() > 1)
      model.launch.remark(llvm::formatv("{0}: {1}, at an estimated {2:F1} cycles for a work-item",
                                        ranking.empty() ? "chosen" : "passed over", candidate.summarise(), cycles));
    if (score < Hopeless * entries.front().score || ranking.empty())
      ranking.push_back(candidate);
  }
  if (ranking.front().block != 0U)
    ranking.emplace_back(Candidate(ranking.front())).block = 0;
  return ranking;
}

} // namespace krn::passes
