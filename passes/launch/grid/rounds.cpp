// Sorts each instruction by its loop, and by the dimensions along which merging would repeat it.
#include "passes/launch/grid/rounds.h"

#include "passes/analysis/aliases.h"
#include "passes/analysis/cost.h"
#include "passes/analysis/induction.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr double UnknownTrips = 16;

/// The longest way through floating-point arithmetic from one of the loop's values to its next.
double chainOf(const Loop &loop) {
  llvm::DenseMap<const Value *, double> ready;
  for (Instruction *phi : loop.header->phis())
    if (phi->type().isFloat())
      ready[phi] = 0;
  for (Block *block : loop.blocks)
    for (Instruction &instruction : *block)
      for (Value *operand : instruction.operands())
        if (ready.count(operand) && !(instruction.is(Op::Phi) && block == loop.header)) {
          const double time = ready.lookup(operand) + (costOf(instruction) != 0 ? FloatLatency : 0);
          ready[&instruction] = std::max(ready.lookup(&instruction), time);
        }
  double longest = 0;
  for (Instruction *phi : loop.header->phis())
    longest = std::max(longest, ready.lookup(phi->incomingFor(loop.latch)));
  return longest;
}

Dimensions repeatedAlong(const KernelModel &model, const Instruction &instruction) {
  Dimensions dimensions = 0;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    dimensions |= model.patterns[dimension].replication().isPerCopy(&instruction) << dimension;
  for (unsigned dimension = 0; dimension < model.groups.size(); ++dimension)
    dimensions |= model.groups[dimension].values->isPerCopy(&instruction) << (3 + dimension);
  return dimensions;
}

void addBlock(const KernelModel &model, Block &block, double share, Round &round) {
  for (Instruction &instruction : block) {
    if (instruction.is(Op::Barrier))
      ++round.barriers;
    else if (Instruction *load = instruction.has(Conversion) ? match(instruction.operand(0), Op::Load) : nullptr)
      round.conversions[load] = kindOf(model, instruction);
    else if (costOf(instruction) != 0 && !isPlainAccess(instruction) && !instruction.is(Op::Jump))
      round.work[kindOf(model, instruction)] += share * double(costOf(instruction)) / instruction.type().lanes();
  }
}

} // namespace

ValueKind kindOf(const KernelModel &model, Instruction &instruction) {
  const Type type = instruction.type();
  ValueKind kind{.varies = repeatedAlong(model, instruction),
                 .elementBytes = type.isNumber() ? std::max(type.size() / type.lanes(), 2U) : 4,
                 .elements = type.lanes(),
                 .isFloat = type.isFloat()};
  const bool mayBeIndex = (type.isInt() || type.isPointer()) && !type.isVector();
  // A counter starts with a stride and keeps it, but a sum only starts with one.
  const Loop *loop = instruction.is(Op::Phi) ? model.loops.of(instruction.block()) : nullptr;
  const bool isSum = loop && loop->header == instruction.block() && !inductionOf(*loop, instruction);
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (kind.varies >> dimension & 1)
      kind.isIrregular |= (!mayBeIndex || isSum || !model.patterns[dimension].strideOf(&instruction)) << dimension;
  return kind;
}

std::vector<Round> roundsOf(const KernelModel &model, llvm::function_ref<double(const Block &)> shareOf) {
  std::vector<Round> rounds(1);
  llvm::DenseMap<const Loop *, size_t> places{{nullptr, 0}};
  for (const Loop &loop : llvm::reverse(model.loops.all())) {
    const auto trips = double(likelyTrips(model.loops, loop).value_or(UnknownTrips));
    Round round{.loop = &loop, .weight = rounds[places.lookup(loop.parent)].weight * trips, .trips = trips};
    round.chain = loop.isInnermost ? chainOf(loop) : 0;
    round.runsInTurn = repeatedAlong(model, *loop.latch->terminator());
    for (Instruction *phi : loop.header->phis())
      if (const ValueKind kind = kindOf(model, *phi); phi->type().isFloat() || kind.isIrregular)
        ++round.carried[kind];
    places[&loop] = rounds.size();
    rounds.push_back(std::move(round));
  }
  for (Block *block : model.loops.dominators().order())
    addBlock(model, *block, shareOf ? shareOf(*block) : 1, rounds[places.lookup(model.loops.of(block))]);

  const auto accesses = model.patterns[0].accesses();
  for (const AccessPattern::WeightedAccess &access : accesses) {
    const Loop *loop = model.loops.of(access.instruction->block());
    const auto *first = llvm::find_if(accesses, [&](const AccessPattern::WeightedAccess &other) {
      return other.base == access.base && other.offset.terms == access.offset.terms && other.weight == access.weight &&
             other.instruction->op() == access.instruction->op();
    });
    rounds[places.lookup(loop)].accesses.push_back(
        {size_t(&access - accesses.begin()), size_t(first - accesses.begin()), loop != nullptr,
         loop ? std::abs(strideIn(*loop, access.instruction->operand(0))) : 0,
         repeatedAlong(model, *access.instruction), shareOf ? shareOf(*access.instruction->block()) : 1});
  }
  return rounds;
}

} // namespace krn::passes
