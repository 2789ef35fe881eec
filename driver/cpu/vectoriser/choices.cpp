// Chooses how many work-items a vector has, which they are, and in what order the vectors run.
#include "driver/cpu/vectoriser/choices.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/packed.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <bit>
#include <cmath>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr unsigned MostRegisters = 4; ///< For one value.
/// Code of this size takes so long to compile that a wider vector must be twice as fast to be worth it.
constexpr double LargeSize = 4000;
/// The estimate is rough, so a vector must beat one that is nearer to a register's lanes by this much.
constexpr double Doubt = 1.05;
/// A vector that is this much faster than scalar code is worth compiling whatever its size.
constexpr double ClearWin = 1.15;

/// Records that each fill a register gain only from overlapping their waits. If that takes more registers than there
/// are, even the busiest values go through memory, and all takes this many times as long.
constexpr double Crowded = 2;

/// In bytes; 0 if there is none.
unsigned largestPackedRecord(Function &kernel) {
  uint64_t bytes = 0;
  for (const Instruction &each : instructions(kernel))
    if (isPacked(&each))
      bytes = std::max<uint64_t>(bytes, PowerOf2Ceil(each.getType()->getPrimitiveSizeInBits() / 8));
  return bytes;
}

/// The widths that suit the rows of the grid or of a group, from the narrowest.
SmallVector<unsigned> legalWidths(Function &kernel, const Machine &machine, const VectorPlan &plan, uint64_t row,
                                  unsigned recordBytes) {
  if (machine.forcedWidth || usesSubGroups(kernel))
    return {machine.forcedWidth.value_or(machine.lanes)};
  SmallVector<unsigned> widths;
  // Packed records fill a register with fewer lanes, and fewer rows share the sets of the cache better.
  const unsigned most = std::max(MostRegisters * machine.lanes * 4 / std::max(recordBytes, 4U), machine.lanes);
  for (unsigned lanes = recordBytes != 0 ? 2 : plan.walksRows ? 4 : machine.lanes; lanes <= most; lanes *= 2) {
    uint64_t width = lanes;
    // Rather a narrower vector than a partial one.
    if (row != 0 && (row % std::min(machine.lanes, 8U) == 0 || (!plan.layout.ignoresGroups && (row == 2 || row == 4))))
      width = MinAlign(width, row);
    else if (!plan.layout.ignoresGroups) // Rows may be short.
      width = std::min<uint64_t>(width, std::max<uint64_t>(machine.lanes, row ? std::bit_floor(row) : 16));
    if (!is_contained(widths, width))
      widths.push_back(width);
  }
  return widths;
}

uint64_t rowOf(const VectorPlan &plan) {
  if (!plan.groupSize)
    return 0;
  const auto [x, y, z] = *plan.groupSize;
  return plan.flattensGroups ? uint64_t{x} * y * z : x;
}

/// Whether nothing tells the work-items of a row apart, so that a row will have only one.
bool looksLikeOneItem(Function &kernel) {
  return none_of(*kernel.getParent(), [](const Function &function) {
    return any_of(instructions(function), [](const Instruction &each) {
      return each.isAtomic() ||
             (isQuery(&each) && Shapes::isId(&each) && (cast<CallInst>(each).arg_empty() || dimensionOf(&each) == 0));
    });
  });
}

/// The values that depend on the global id in one dimension.
DenseSet<const Value *> dependentsOfId(Function &kernel, unsigned dimension) {
  DenseSet<const Value *> found;
  SmallVector<const Value *> work;
  for (const Instruction &instruction : instructions(kernel))
    if (primitiveOf(&instruction) == primitive::GlobalId && dimensionOf(&instruction) == dimension)
      work.push_back(&instruction);
  while (!work.empty())
    if (const Value *value = work.pop_back_val(); found.insert(value).second)
      append_range(work, value->users());
  return found;
}

/// Narrow tiles pay if a vector's loop reads the same memory in every row, or if neighbouring rows share cache lines.
/// A tile is then so wide that it uses whole lines of the other accesses too.
unsigned chooseTileWidth(Function &kernel, const LoopInfo &loops, const Shapes &shapes, unsigned width) {
  constexpr int64_t WidestTile = 16;
  const DenseSet<const Value *> byRow = dependentsOfId(kernel, 1);
  bool pays = false;
  int64_t itemsInLine = 1;
  for (Instruction &instruction : instructions(kernel)) {
    const Value *pointer = getLoadStorePointerOperand(&instruction);
    if (!pointer || shapes.isUniform(pointer) || pointer->getType()->getPointerAddressSpace() == PrivateSpace)
      continue;
    const int64_t stride = std::abs(shapes.of(pointer).stride);
    itemsInLine = std::max(itemsInLine, stride != 0 ? LineBytes / stride : WidestTile);
    pays |= byRow.contains(pointer) ? stride > LineBytes
                                    : width > 1 && loops.getLoopFor(instruction.getParent()) && !byRow.empty();
  }
  return pays ? std::max<unsigned>(width, PowerOf2Ceil(std::min(itemsInLine, WidestTile))) : 0;
}

} // namespace

bool shouldFlattenGroups(Function &kernel, const VectorPlan &plan, const Machine &machine) {
  if (plan.layout.ignoresGroups)
    return false;
  if (!plan.groupSize) // All sub-groups but a group's last must be full.
    return usesSubGroups(kernel);
  const auto [x, y, z] = *plan.groupSize;
  const unsigned width = machine.forcedWidth.value_or(machine.lanes);
  if (y * z == 1 || x % width == 0)
    return false;
  return usesSubGroups(kernel) || 2 * x <= std::min(width, 8U);
}

Choice chooseWidth(Function &kernel, const Estimator &estimator, std::optional<double> scalarCycles,
                   const Machine &machine, const VectorPlan &plan) {
  const uint64_t row = rowOf(plan);
  const bool isAlone = looksLikeOneItem(kernel);
  const unsigned recordBytes = largestPackedRecord(kernel);
  Choice choice;
  std::vector<std::string> prices;
  auto list = [&](unsigned width, double cycles) { prices.push_back(formatv("{0:F1} at width {1}", cycles, width)); };
  if (scalarCycles)
    list(1, *scalarCycles);
  double bestScore = INFINITY;
  for (const unsigned width : legalWidths(kernel, machine, plan, row, recordBytes)) {
    Estimator::Estimate estimate = estimator.at(width);
    if (isAlone)
      estimate.cycles *= width;
    else if (row != 0 && !plan.layout.ignoresGroups) // The lanes past the end of a group's row are idle.
      estimate.cycles *= 1.0 * alignTo(row, width) / row;
    if (recordBytes >= 4 * machine.lanes && estimate.spills)
      estimate.cycles *= Crowded;
    list(width, estimate.cycles);
    const double handicap = std::pow(Doubt * Doubt, Log2_32(std::max(machine.lanes / width, 1U)));
    if (const double score = handicap * estimate.cycles * (1 + estimate.size / LargeSize); score * Doubt < bestScore) {
      bestScore = score;
      choice = {width, std::move(estimate)};
    }
  }
  if (scalarCycles && *scalarCycles < std::min(bestScore, ClearWin * choice.estimate.cycles))
    choice = Choice();
  choice.account = "estimated cycles for a work-item: " + join(prices, ", ");
  return choice;
}

void layOutVectors(Function &kernel, const Shapes &shapes, unsigned width, VectorPlan &plan) {
  plan.layout.width = width;
  plan.hasPartialVectors = rowOf(plan) == 0 || rowOf(plan) % width != 0;
  if (plan.layout.ignoresGroups)
    plan.layout.tileWidth = chooseTileWidth(kernel, LoopInfo(DominatorTree(kernel)), shapes, width);
}

} // namespace krn::driver::cpu
