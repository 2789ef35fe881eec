// A round of a loop takes as long as the prices of its instructions add up to, or as long as it waits for the round
// before, whichever is longer. On top come values that do not fit the registers, lanes that evict each other from the
// cache and, in scalar code, branches that the processor guesses wrong. The kernel itself counts as one round.
#include "driver/cpu/vectoriser/estimate.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/callees.h"
#include "driver/cpu/vectoriser/evolution.h"
#include "driver/cpu/vectoriser/one_item.h"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>

#include <cmath>
#include <numeric>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

// What we guess where the code does not say.
constexpr double TripsTogether = 32, TripsApart = 8; ///< Of a loop that all lanes leave together, or each by itself.
constexpr double IdleLanes = 0.3;  ///< The rounds that a vector adds for each doubling of its lanes, when they part.
constexpr double WrongGuess = 4;   ///< The mean cost of a branch on data.
constexpr double RareShare = 0.01; ///< Of a path that is marked as unlikely.
/// The processor fills a round's waiting with later rounds, the more of them the shorter they are. It sees this many
/// cycles of work ahead, and always hides at least the given share.
constexpr double Lookahead = 150, HiddenWaiting = 0.1;
/// Loops whose bounds depend on data are mostly short, and scalar code starts the next before one has ended.
constexpr double ShortLoopWaiting = 0.5;
constexpr double Overlap = 1.5; ///< Of working and waiting: at 1 their times add up, and at infinity the longer counts.
/// For a register's worth that goes through memory: within a round, and from one round to the next.
constexpr double Spill = 0.4, CarriedSpill = 2;
constexpr unsigned MostChains = 8; ///< A loop with more of them has enough to do while it waits.
/// For each vector, for each work-item of scalar code, and for each lane of a scalar loop.
constexpr double VectorStart = 2, ScalarStart = 0.75, ScalarLoopStart = 8;
// The first-level cache: addresses that are a way apart compete for the ways of one set.
constexpr int64_t WayBytes = 4096;
constexpr double Ways = 8, Miss = 5;
constexpr double PrefetchedStreams = 16, Unprefetched = 0.3; ///< The second is for each access beyond those streams.

bool branchesOnData(const Instruction &instruction, const Shapes &shapes) {
  return instruction.isTerminator() && instruction.getNumSuccessors() > 1 &&
         !instruction.hasMetadata(LLVMContext::MD_prof) && shapes.dependsOnData(instruction.getOperand(0));
}

bool isCarried(const Instruction &instruction, const Loop *loop) {
  return loop && isa<PHINode>(instruction) && instruction.getParent() == loop->getHeader();
}

/// Whether the access walks down a column whose lines all compete for one set of the cache.
bool staysInOneSet(const Instruction &access, const Loop &loop, ScalarEvolution &evolution) {
  const Value *pointer = getLoadStorePointerOperand(&access);
  const std::optional<int64_t> step = pointer ? stepOf(*pointer, loop, evolution) : std::nullopt;
  return step && *step % WayBytes == 0;
}

bool isCounted(const Loop &loop, ScalarEvolution &evolution) {
  const BasicBlock *last = loop.getExitingBlock();
  const auto *test = last ? dyn_cast<ICmpInst>(last->getTerminator()->getOperand(0)) : nullptr;
  return test && any_of(test->operands(), [&](const Use &side) { return stepOf(*side, loop, evolution).has_value(); });
}

/// A loop can be taken out of the vector code if it asks nothing about its work-item and uses no private array.
bool canRunLaneByLane(const Loop &loop) {
  return loop.isInnermost() && loop.getUniqueExitBlock() && none_of(loop.blocks(), [](const BasicBlock *block) {
           return any_of(*block, [](const Instruction &instruction) {
             const Value *pointer = getLoadStorePointerOperand(&instruction);
             return !primitiveOf(&instruction).empty() || calledCopy(&instruction) ||
                    (pointer && isInOwnVariable(pointer));
           });
         });
}

} // namespace

Estimator::Estimator(ArrayRef<Function *> functions, const Machine &machine)
    : kernel_(*functions[0]), shapes_(kernel_, Shapes::Across::Lanes), machine_(machine), dominators_(kernel_),
      loops_(dominators_) {
  for (Function *callee : reverse(functions.drop_front()))
    callees_.push_back(std::make_unique<Estimator>(callee, machine));
  for (const Schedule::Step &step : shapes_.schedule().steps())
    for (const Instruction &instruction : *step.block) {
      places_.insert({&instruction, places_.size()});
      auto isFixed = [&](const Value *operand) { return !isa<Instruction>(operand) || hoisted_.contains(operand); };
      if (!isa<PHINode, AllocaInst>(instruction) && !instruction.isTerminator() && primitiveOf(&instruction).empty() &&
          !instruction.mayReadOrWriteMemory() && all_of(instruction.operand_values(), isFixed))
        hoisted_.insert(&instruction);
      else
        bodies_[loops_.getLoopFor(step.block)].push_back(&instruction);
    }
  findTrips();
  findShares();
}

bool Estimator::diverges(const Loop &loop) const {
  SmallVector<BasicBlock *> exiting;
  loop.getExitingBlocks(exiting);
  return any_of(exiting, [&](const BasicBlock *block) { return branchesOnData(*block->getTerminator(), shapes_); });
}

void Estimator::findTrips() {
  if (loops_.empty())
    return;
  Evolution analyses(kernel_);
  for (const Loop *loop : loops_.getLoopsInPreorder()) {
    const Loop *same = analyses.loops.getLoopFor(loop->getHeader());
    const unsigned known = analyses.scalars.getSmallConstantTripCount(same);
    const unsigned most = analyses.scalars.getSmallConstantMaxTripCount(same);
    const double guess = diverges(*loop) ? TripsApart : TripsTogether;
    trips_[loop] = known ? known : most ? std::min(guess, (most + 1.0) / 2) : guess;
    if (diverges(*loop) && isCounted(*same, analyses.scalars))
      short_.insert(loop);
    SmallPtrSet<const Value *, 4> fetched;
    for (const Instruction *access : bodies_[loop])
      if (trips_[loop] > Ways && staysInOneSet(*access, *same, analyses.scalars) &&
          fetched.insert(getLoadStorePointerOperand(access)).second)
        evicted_.insert(access);
  }
}

void Estimator::findShares() {
  const PostDominatorTree after(kernel_);
  for (const Schedule::Step &step : shapes_.schedule().steps()) {
    const Loop *loop = loops_.getLoopFor(step.block);
    const DomTreeNode *above = dominators_.getNode(step.block)->getIDom();
    while (above && loops_.getLoopFor(above->getBlock()) != loop)
      above = above->getIDom();
    if (!above || loops_.isLoopHeader(step.block))
      continue;
    Share share = shares_.lookup(above->getBlock());
    // The test before a loop rarely fails, and the loop's trips allow for that.
    const bool leadsToLoop = step.block->getSingleSuccessor() && loops_.isLoopHeader(step.block->getSingleSuccessor());
    if (isUnlikely(*step.block))
      share = {share.alone * RareShare, share.inVector * RareShare};
    else if (!leadsToLoop && branchesOnData(*above->getBlock()->getTerminator(), shapes_) &&
             !after.dominates(step.block, above->getBlock()) && !(loop && loop->isLoopExiting(above->getBlock())))
      share = {share.alone / 2, share.inVector * 0.9};
    shares_[step.block] = share;
  }
}

/// The registers in use at each place. A value that a loop only reads is as cheap in memory, and is left out.
std::vector<unsigned> Estimator::pressures(const Prices &prices) const {
  std::vector<unsigned> changes(places_.size() + 1);
  for (const auto &[instruction, place] : places_) {
    const Loop *loop = loops_.getLoopFor(instruction->getParent());
    unsigned last = place;
    for (const Use &use : instruction->uses()) {
      const auto *user = cast<Instruction>(use.getUser());
      if (const auto *phi = dyn_cast<PHINode>(user))
        user = phi->getIncomingBlock(use)->getTerminator();
      if (loops_.getLoopFor(user->getParent()) == loop)
        last = std::max(last, places_.lookup(user));
    }
    changes[place] += prices.registers(*instruction);
    changes[last] -= prices.registers(*instruction);
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return changes;
}

/// Lanes that walk rows of their own need a line each. If the rows are a power of two long, those fall into few sets.
double Estimator::conflicts(ArrayRef<const Instruction *> body, const Prices &prices, unsigned width) const {
  SmallPtrSet<const Value *, 4> buffers;
  double linesInSet = 0, accesses = 0;
  for (const Instruction *access : body) {
    const int64_t stride = isa<LoadInst, StoreInst>(access) ? std::abs(prices.shapeOfAddress(*access).stride) : 0;
    if (stride < LineBytes)
      continue;
    ++accesses;
    if (buffers.insert(getUnderlyingObject(getLoadStorePointerOperand(access))).second)
      linesInSet += width * std::max<double>(LineBytes, std::gcd(stride, WayBytes)) / WayBytes;
  }
  const double evicted = std::clamp(2 * linesInSet / Ways - 1.75, 0.0, 1.0);
  return accesses * (width * evicted * Miss + std::max(0.0, width - PrefetchedStreams) * Unprefetched);
}

/// The least time for a round: its longest chain from a value to that value's next, or a part of any other chain.
double Estimator::waiting(ArrayRef<const Instruction *> body, const Loop *loop, const Prices &prices,
                          double busy) const {
  // When each value that depends on `source` is ready. With no source, that is every value.
  auto readyAfter = [&](const Value *source) {
    DenseMap<const Value *, double> ready{{source, 0}};
    for (const Instruction *instruction : body) {
      double start = source ? -1 : 0;
      for (const Value *operand : instruction->operand_values())
        if (const auto found = ready.find(operand); found != ready.end())
          start = std::max(start, found->second);
      if (start >= 0)
        ready.insert({instruction, start + prices.latency(*instruction) / prices.tripsAtOnce(*instruction)});
    }
    return ready;
  };
  double least = 0;
  for (const auto &[value, time] : readyAfter(nullptr))
    least = std::max(least, time * std::min(busy / Lookahead, 1 - HiddenWaiting));
  unsigned chains = 0;
  for (const Instruction *phi : body)
    if (isCarried(*phi, loop) && !shapes_.of(phi).hasStride() && ++chains <= MostChains)
      least =
          std::max(least, readyAfter(phi).lookup(cast<PHINode>(phi)->getIncomingValueForBlock(loop->getLoopLatch())));
  return least;
}

double Estimator::roundOf(const Loop *loop, unsigned width, ArrayRef<unsigned> pressures, Estimate &estimate) const {
  const Prices prices(shapes_, machine_, width);
  auto shareOf = [&](const BasicBlock *block) {
    return width == 1 ? shares_.lookup(block).alone : shares_.lookup(block).inVector;
  };
  const std::vector<const Instruction *> &body = bodies_.find(loop)->second;
  double busy = !loop ? (width > 1 ? VectorStart : ScalarStart) : width > 1 ? conflicts(body, prices, width) : 0;
  // A loop that lanes leave apart carries two masks: of those that go on, and of those that have left.
  const unsigned masks = loop && !machine_.hasMaskRegisters && diverges(*loop) ? 2 * (width / machine_.lanes) : 0;
  double mostNeeded = 0, carried = masks;
  for (const Instruction *instruction : body) {
    double price = prices.throughput(*instruction) / prices.tripsAtOnce(*instruction);
    estimate.size += price;
    price += estimate.calls.lookup(calledCopy(instruction));
    const double needed = pressures.empty() ? 0 : masks + pressures[places_.lookup(instruction)];
    if (needed > machine_.registers && price > 0)
      price += Spill * prices.registers(*instruction) * (1 - machine_.registers / needed);
    mostNeeded = std::max(mostNeeded, needed);
    carried += isCarried(*instruction, loop) ? prices.registers(*instruction) : 0;
    if (width == 1 && branchesOnData(*instruction, shapes_) && !isInWalk(*instruction))
      price +=
          loop && loop->isLoopExiting(instruction->getParent()) ? 2 * WrongGuess / trips_.lookup(loop) : WrongGuess;
    // The next work-item wants the same line, which is gone by then. The lanes of a vector share it.
    if (const int64_t stride =
            width == 1 && evicted_.contains(instruction) ? prices.shapeOfAddress(*instruction).stride : 0;
        stride > 0 && stride <= LineBytes / 4)
      price += 2 * Miss;
    busy += price * shareOf(instruction->getParent());
  }
  estimate.spills |= mostNeeded > machine_.registers;
  busy += CarriedSpill * std::clamp(mostNeeded - machine_.registers, 0.0, carried);
  const double waits = waiting(body, loop, prices, busy) * (width == 1 && short_.contains(loop) ? ShortLoopWaiting : 1);
  double cycles = std::pow(std::pow(busy, Overlap) + std::pow(waits, Overlap), 1 / Overlap);

  for (const Loop *inner : loop ? loop->getSubLoops() : loops_.getTopLevelLoops()) {
    double whole = trips_.lookup(inner) * roundOf(inner, width, pressures, estimate);
    if (width > 1 && diverges(*inner))
      whole *= 1 + IdleLanes * Log2_32(width);
    if (width > 1 && canRunLaneByLane(*inner)) {
      Estimate unused;
      const double inTurn = width * (ScalarLoopStart + trips_.lookup(inner) * roundOf(inner, 1, {}, unused));
      if (inTurn < whole)
        estimate.scalarLoops.push_back(inner);
      whole = std::min(whole, inTurn);
    }
    cycles += whole * shareOf(inner->getLoopPreheader());
  }
  return cycles;
}

double Estimator::wholeOf(unsigned width, Estimate &estimate) const {
  return roundOf(nullptr, width, pressures(Prices(shapes_, machine_, width)), estimate);
}

Estimator::Estimate Estimator::at(unsigned width) const {
  Estimate estimate;
  for (const std::unique_ptr<Estimator> &callee : callees_) {
    const double cycles = callee->wholeOf(width, estimate);
    estimate.calls[&callee->kernel_] = cycles;
  }
  estimate.cycles = wholeOf(width, estimate) / width;
  return estimate;
}

} // namespace krn::driver::cpu
