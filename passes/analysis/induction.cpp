// Counts a loop's trips by a formula where its test is linear, and otherwise by running the counter for a while.
#include "passes/analysis/induction.h"

#include "passes/analysis/aliases.h"
#include "passes/analysis/fold.h"
#include "passes/analysis/linear.h"

#include <llvm/ADT/DenseMap.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr uint64_t MaxSimulatedTrips = 256;
constexpr unsigned MaxSimulatedDepth = 5;

/// The first trip on which `first + (trip - 1) * step < 0` is false.
std::optional<uint64_t> tripsWhileNegative(int64_t first, int64_t step) {
  if (first >= 0)
    return 1;
  if (step <= 0)
    return std::nullopt;
  return (step - first - 1) / step + 1;
}

/// With ranges, it takes each unknown value at the end of its range that stops the loop soonest.
std::optional<uint64_t> solve(const Loop &loop, const Instruction &test, bool staysIf, const Ranges *ranges = nullptr) {
  if (!test.is(Op::SLt) && !test.is(Op::SLe) && !test.is(staysIf ? Op::Ne : Op::Eq))
    return std::nullopt;
  if (!test.operand(0)->type().isInt())
    return std::nullopt;
  Linear gap(Linear::Mode::Exact);
  gap.add(test.operand(0), 1);
  gap.add(test.operand(1), -1);
  int64_t step = 0;
  for (Instruction *phi : loop.header->phis()) {
    auto induction = inductionOf(loop, *phi);
    if (!induction || !induction->next->noSignedWrap)
      continue;
    int64_t factor = gap.take(phi);
    if (std::abs(factor) > 1 << 16)
      return std::nullopt;
    gap.add(induction->start, factor);
    step += factor * induction->step;
  }
  int64_t first = gap.constant;
  for (auto [value, factor] : gap.terms) {
    if (!ranges || test.is(Op::Eq) || test.is(Op::Ne) || !ranges->of(value).isWithin(Range::of(I32)) ||
        std::abs(factor) > 1 << 24)
      return std::nullopt;
    first += factor * ((factor > 0) == staysIf ? ranges->of(value).high : ranges->of(value).low);
  }
  if (test.is(Op::Eq) || test.is(Op::Ne))
    return step != 0 && first % step == 0 && first / step <= 0 ? std::optional<uint64_t>(1 - first / step)
                                                               : std::nullopt;
  first -= test.is(Op::SLe);
  return staysIf ? tripsWhileNegative(first, step) : tripsWhileNegative(-first - 1, -step);
}

using Known = llvm::SmallDenseMap<Value *, Constant *, 8>;

Constant *evaluate(Value *value, const Known &known, unsigned depth = 0) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || instruction->is(Op::Phi))
    return instruction ? known.lookup(value) : dyn_cast<Constant>(value);
  if (depth == MaxSimulatedDepth || !instruction->info().isPure())
    return nullptr;
  llvm::SmallVector<Constant *, 3> operands;
  for (Value *operand : instruction->operands())
    if (!operands.emplace_back(evaluate(operand, known, depth + 1)))
      return nullptr;
  return fold(*instruction, operands);
}

std::optional<uint64_t> simulate(const Loop &loop, Value *test, bool staysIf) {
  llvm::SmallVector<Instruction *> phis = loop.header->phis();
  Known known;
  for (Instruction *phi : phis)
    known[phi] = dyn_cast<Constant>(phi->incomingFor(loop.preheader));
  for (uint64_t trips = 1; trips <= MaxSimulatedTrips; ++trips) {
    Constant *outcome = evaluate(test, known);
    if (!outcome)
      break;
    if (outcome->isZero() == staysIf)
      return trips;
    Known next;
    for (Instruction *phi : phis)
      next[phi] = evaluate(phi->incomingFor(loop.latch), known);
    known = std::move(next);
  }
  return std::nullopt;
}

} // namespace

std::optional<Induction> inductionOf(const Loop &loop, const Instruction &phi) {
  if (!loop.preheader || !loop.latch || phi.block() != loop.header || phi.type().isVector())
    return std::nullopt;
  Instruction *next = match(phi.incomingFor(loop.latch), Op::Add);
  auto *step = next && next->operand(0) == &phi ? dyn_cast<Constant>(next->operand(1)) : nullptr;
  if (!step || step->signedValue() > INT32_MAX || step->signedValue() < -INT32_MAX)
    return std::nullopt;
  return Induction{phi.incomingFor(loop.preheader), next, step->signedValue()};
}

std::optional<uint64_t> tripCount(const Loops &loops, const Loop &loop) {
  if (!loop.preheader || !loop.latch)
    return std::nullopt;
  Instruction *branch = match(loop.latch->terminator(), Op::Branch);
  if (!branch)
    return std::nullopt;
  bool staysIf = branch->target(0) == loop.header;
  if (loops.contains(loop, branch->target(staysIf ? 1 : 0)))
    return std::nullopt;
  if (auto *test = dyn_cast<Instruction>(branch->operand(0)))
    if (auto trips = solve(loop, *test, staysIf))
      return trips;
  return simulate(loop, branch->operand(0), staysIf);
}

uint64_t leastTrips(const Loops &loops, const Loop &loop, const Ranges &ranges) {
  if (auto trips = tripCount(loops, loop))
    return *trips;
  Instruction *branch = loop.latch ? match(loop.latch->terminator(), Op::Branch) : nullptr;
  auto *test = branch ? dyn_cast<Instruction>(branch->operand(0)) : nullptr;
  return test ? solve(loop, *test, branch->target(0) == loop.header, &ranges).value_or(1) : 1;
}

std::optional<uint64_t> likelyTrips(const Loops &loops, const Loop &loop) {
  if (auto trips = tripCount(loops, loop))
    return trips;
  Instruction *branch = loop.latch ? match(loop.latch->terminator(), Op::Branch) : nullptr;
  auto *test = branch ? dyn_cast<Instruction>(branch->operand(0)) : nullptr;
  if (!test || !(test->is(Op::SLt) || test->is(Op::ULt)) || branch->target(0) != loop.header)
    return std::nullopt;
  Linear gap(Linear::Mode::Typical);
  gap.add(test->operand(0), 1);
  gap.add(test->operand(1), -1);
  Instruction *phi = gap.terms.size() == 1 && gap.terms[0].factor == 1 ? match(gap.terms[0].value, Op::Phi) : nullptr;
  auto counter = phi ? inductionOf(loop, *phi) : std::nullopt;
  return counter && gap.constant > -INT64_MAX / 2 ? tripsWhileNegative(gap.constant, counter->step) : std::nullopt;
}

std::optional<int64_t> pointerStepOf(const Loop &loop, Instruction &phi) {
  if (!phi.is(Op::Phi) || !phi.type().isPointer() || phi.block() != loop.header)
    return std::nullopt;
  const Address next = addressOf(phi.incomingFor(loop.latch));
  return next.base == &phi ? std::optional(next.offset) : std::nullopt;
}

double strideIn(const Loop &loop, Value *pointer) {
  Linear offset(Linear::Mode::Typical);
  double stride = 0;
  if (Instruction *phi = match(offset.addOffsetOf(pointer), Op::Phi); phi && phi->block() == loop.header)
    stride = double(addressOf(phi->incomingFor(loop.latch)).offset);
  for (auto [value, factor] : offset.terms)
    if (Instruction *phi = match(value, Op::Phi))
      if (auto counter = inductionOf(loop, *phi))
        stride += double(factor) * double(counter->step);
  return stride;
}

} // namespace krn::passes
