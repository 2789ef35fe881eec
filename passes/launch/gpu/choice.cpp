// Searches the candidates for a GPU. There are too many to list, so the search starts from a few plain ones, and
// doubles or halves one number at a time for as long as the estimate improves.
#include "passes/launch/gpu/choice.h"

#include "passes/launch/gpu/estimate.h"
#include "passes/launch/grid/local_sums.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FormatVariadic.h>

#include <bit>
#include <cmath>
#include <functional>

namespace krn::passes {
using namespace ir;
namespace {

constexpr Size3 Ones{1, 1, 1};
constexpr uint64_t Warp = 32, UsualGroup = 256, LargestGroup = 1024, DeepestGroup = 64;
constexpr uint64_t MaxGroups = 65535; ///< In dimensions 1 and 2, for one launch of CUDA.
constexpr uint64_t MaxFactor = 16, MaxProduct = 64;
constexpr uint64_t MaxInstructions = 6000; ///< Of the merged kernel, before its common parts are found.
constexpr uint64_t NarrowestStagedRow = 8; ///< Along the lanes. Any other group is at least a warp wide.
constexpr double WorthSwapping = 0.7; ///< Another dimension takes the lanes if that needs under this share of the time.
constexpr unsigned FirstTrips = 8, MostTrips = 128;
constexpr uint64_t MostSummedWords = 4096, UsualSummedWords = 1024;
constexpr uint64_t AtomicsPerWord = 16; ///< With fewer, they seldom meet.
/// The estimate is rough, so each step away from the kernel as it was written must gain this much.
constexpr double Doubt = 1.015;
/// Code of this many instructions takes so long to compile that it must be twice as fast to come first. That is for a
/// short launch. Those that are longer than `ShortLaunch` cycles repay more.
constexpr double LargeSize = 6000, ShortLaunch = 5e5;
constexpr size_t MostRunnersUp = 3;
constexpr double Hopeless = 1.5; ///< A candidate that is estimated to take this many times as long is not worth timing.

/// Atomics that meet on few words are worth summing, and so are those whose words depend on the data.
unsigned wordsToSum(const KernelModel &model) {
  uint64_t words = 0;
  for (const Tally &tally : findTallies(model.launch, model.function)) {
    const bool isFew = tally.words <= std::optional(MostSummedWords) && tally.words;
    if (isFew || !model.patterns[0].strideOf(tally.atomics.front()->operand(0)))
      words += isFew ? *tally.words : UsualSummedWords;
  }
  return volume(model.launch.grid.globalSize) >= AtomicsPerWord * words ? std::min(words, MostSummedWords) : 0;
}

class Search {
public:
  struct Entry {
    Candidate candidate;
    double cycles = INFINITY;
    double hotScore = INFINITY, score = INFINITY; ///< Without the time to compile, and with it.
  };

  Search(const KernelModel &model, const Streams *streams, const Candidate &wanted)
      : model_(model), streams_(streams), wanted_(wanted), estimate_(model),
        summedWords_(wanted.summedWords ? *wanted.summedWords : wordsToSum(model)) {
    if (streams)
      stagedEstimate_.emplace(streams->model);
  }

  /// The best comes first. Its rivals are judged by their speed alone, since only a hot kernel gets to try them.
  std::vector<Entry> run() {
    const unsigned lanes = wanted_.lanes ? *wanted_.lanes : chooseLanes();
    std::vector<Candidate> starts{start(lanes, wanted_.stagedTrips.value_or(0))};
    if (!wanted_.stagedTrips && !wanted_.coarsening && streams_ && streams_->count() != 0)
      starts.insert(starts.end(), {start(lanes, 1), start(lanes, FirstTrips), start(lanes, FirstTrips, Warp / 2)});
    std::vector<Entry> found;
    found.reserve(starts.size());
    for (const Candidate &candidate : starts)
      found.push_back(descend(candidate, &Entry::score));
    std::ranges::stable_sort(found, {}, &Entry::score);
    found.insert(found.begin() + 1, descend(found.front().candidate, &Entry::hotScore));
    std::ranges::stable_sort(tried_, {}, &Entry::hotScore);
    llvm::append_range(found, tried_);
    for (Entry &entry : found)
      leaveGroupOpen(entry.candidate);
    return found;
  }

private:
  /// The driver's choice is better than a guess.
  void leaveGroupOpen(Candidate &candidate) const {
    const bool isPlain = candidate.lanes == 0U && candidate.coarsening == Ones && candidate.stagedTrips == 0U &&
                         candidate.summedWords == 0U && candidate.registers == 0U;
    if (model_.launch.grid.groupSize || (isPlain && !wanted_.group && estimate_.isGuessing()))
      candidate.group.reset();
  }

  unsigned chooseLanes() {
    unsigned best = 0;
    for (unsigned lanes : {1, 2})
      if (model_.sizes[lanes] >= Warp && model_.sizes[0] <= MaxGroups &&
          judge(start(lanes, 0)).cycles < WorthSwapping * judge(start(best, 0)).cycles)
        best = lanes;
    return best;
  }

  /// With a group that is `row` wide, and as square as that allows so that its rows share data.
  Candidate start(unsigned lanes, unsigned trips, uint64_t row = Warp) const {
    Candidate candidate{.lanes = lanes,
                        .coarsening = wanted_.coarsening.value_or(Ones),
                        .mergedGroups = wanted_.mergedGroups.value_or(Ones),
                        .stagedTrips = trips,
                        .batchTrips = wanted_.batchTrips.value_or(0),
                        .summedWords = summedWords_};
    auto room = [&](unsigned dimension) {
      const uint64_t size = model_.sizes[dimension] / (*candidate.coarsening)[dimension];
      return trips != 0 ? std::bit_floor(std::max<uint64_t>(size / 2, 1)) : std::bit_ceil(size);
    };
    const uint64_t items = trips != 0 ? UsualGroup / 2 : UsualGroup;
    Size3 group = Ones;
    group[lanes] = std::min(row, room(lanes));
    for (unsigned dimension : dimensionsBeside(lanes))
      group[dimension] = std::min({items / volume(group), room(dimension), DeepestGroup});
    group[lanes] = std::min(group[lanes] * (items / volume(group)), room(lanes));
    candidate.group = wanted_.group.value_or(group);
    return candidate;
  }

  std::vector<Candidate> stepsFrom(const Candidate &from) const {
    std::vector<Candidate> steps;
    auto resize = [&](std::optional<Size3> Candidate::*field) {
      for (unsigned up = 0; up <= 3 && !(wanted_.*field); ++up)
        for (unsigned down = 0; down <= 3; ++down)
          if (up != down && (up == 3 || model_.sizes[up] * model_.launch.grid.globalSize[up] > 1) &&
              (down == 3 || (*(from.*field))[down] > 1)) {
            Size3 &size = *(steps.emplace_back(from).*field);
            if (up != 3)
              size[up] *= 2;
            if (down != 3)
              size[down] /= 2;
          }
    };
    resize(&Candidate::coarsening);
    if (model_.scope == MergeScope::Group)
      resize(&Candidate::mergedGroups);
    if (!model_.launch.grid.groupSize)
      resize(&Candidate::group);
    if (const unsigned trips = *from.stagedTrips; trips > 1 && !wanted_.stagedTrips) {
      steps.emplace_back(from).stagedTrips = std::max(trips / 2, 2U);
      Candidate longer = from;
      longer.stagedTrips = std::min(trips * 2, MostTrips);
      steps.push_back(longer);
      if (!wanted_.group) // A smaller group leaves room for longer stages.
        (*steps.emplace_back(longer).group)[*from.lanes] /= 2;
    }
    for (unsigned trips = FirstTrips; trips < MostTrips && from.stagedTrips == 0U && !wanted_.batchTrips; trips *= 2)
      if (estimate_.canBatch(trips))
        steps.emplace_back(from).batchTrips = trips;
    return steps;
  }

  bool isWithinLimits(const Candidate &candidate) const {
    const Size3 &factors = *candidate.coarsening;
    const uint64_t product = volume(factors) * volume(*candidate.mergedGroups);
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      if (!model_.canMerge(dimension, factors[dimension]) || factors[dimension] > MaxFactor)
        return false;
    const unsigned lanes = *candidate.lanes;
    const uint64_t row = candidate.stagedTrips > 1U ? NarrowestStagedRow : Warp, items = volume(*candidate.group);
    if ((*candidate.group)[lanes] < std::min(row, model_.sizes[lanes] / factors[lanes]) && !wanted_.group)
      return false;
    return items != 0 && items <= LargestGroup && (*candidate.group)[dimensionsBeside(lanes)[1]] <= DeepestGroup &&
           product <= MaxProduct && (product == 1 || product * model_.instructions <= MaxInstructions) &&
           model_.canMergeGroups(*candidate.mergedGroups);
  }

  Entry judge(const Candidate &candidate) {
    auto [known, isNew] = places_.try_emplace(candidate.describe(), tried_.size());
    if (!isNew)
      return tried_[known->second];
    Entry &entry = tried_.emplace_back(Entry{candidate});
    Candidate launched = candidate;
    if (const std::optional<Size3> &given = model_.launch.grid.groupSize)
      for (auto [size, whole, factor] : llvm::zip(*launched.group, *given, *candidate.coarsening))
        size = model_.scope == MergeScope::Group ? whole / factor : whole;
    std::optional<Tiling> tiling;
    if (candidate.stagedTrips > 0U && !(streams_ && tiling.emplace(*streams_, candidate).isLegal()))
      return entry;

    const GpuEstimate::Verdict verdict =
        tiling ? stagedEstimate_->of(launched, &*tiling) : estimate_.of(launched, nullptr);
    const double steps = std::log2(double(volume(*candidate.coarsening) * volume(*candidate.mergedGroups))) +
                         (candidate.lanes != 0U) + 4 * tiling.has_value() + (candidate.batchTrips > 0U) +
                         std::abs(std::log2(double(volume(*candidate.group)) / UsualGroup)) / 2;
    entry.candidate.registers = wanted_.registers.value_or(verdict.registers);
    entry.cycles = verdict.cycles;
    entry.hotScore = verdict.cycles * std::pow(Doubt, steps);
    entry.score = entry.hotScore * (1 + verdict.instructions / LargeSize /
                                            std::clamp(std::cbrt(verdict.cycles / ShortLaunch), 1.0, 2.0));
    return entry;
  }

  Entry descend(Candidate start, double Entry::*score) {
    start.registers.reset();
    Entry best = judge(start);
    for (bool improved = true; std::exchange(improved, false);) {
      Candidate from = best.candidate;
      from.registers.reset();
      for (const Candidate &step : stepsFrom(from))
        if (const Entry entry = isWithinLimits(step) ? judge(step) : Entry(); entry.*score < best.*score) {
          best = entry;
          improved = true;
        }
    }
    return best;
  }

  const KernelModel &model_;
  const Streams *streams_;
  const Candidate &wanted_;
  GpuEstimate estimate_;
  std::optional<GpuEstimate> stagedEstimate_;
  unsigned summedWords_;
  std::vector<Entry> tried_;
  llvm::StringMap<size_t> places_;
};

/// The shape of a group and the registers seldom decide, so a rival should differ in more.
bool areAlike(Candidate a, const Candidate &b) {
  a.group = b.group;
  a.registers = b.registers;
  return a == b;
}

} // namespace

std::vector<Candidate> rankForGpu(const KernelModel &model, const Streams *streams, const Candidate &wanted) {
  std::vector<Search::Entry> entries = Search(model, streams, wanted).run();
  std::vector<Candidate> ranking;
  for (auto &[candidate, cycles, hotScore, score] : entries) {
    if (ranking.size() > MostRunnersUp || llvm::any_of(ranking, std::bind_front(areAlike, candidate)) ||
        (!ranking.empty() && cycles >= Hopeless * entries.front().cycles))
      continue;
    model.launch.remark(llvm::formatv("{0}: {1}, at an estimated {2:F0} cycles",
                                      ranking.empty() ? "chosen" : "passed over", candidate.summarise(), cycles));
    ranking.push_back(candidate);
  }
  for (unsigned dimension = 0; dimension < 3 && !wanted.coarsening; ++dimension)
    if ((*ranking.front().coarsening)[dimension] == 1 && model.sizes[dimension] > 1)
      model.explainRefusal(dimension, "the estimate finds no gain in it");
  return ranking;
}

} // namespace krn::passes
