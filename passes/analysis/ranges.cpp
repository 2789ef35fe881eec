// Interval arithmetic in one pass over the blocks. A loop's phi has a range only if it is a counter.
#include "passes/analysis/ranges.h"

#include "passes/analysis/induction.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

using Wide = __int128;
using MaybeRange = std::optional<Range>;
constexpr size_t MaxFactsSearched = 8;
constexpr unsigned MaxConditionDepth = 6;

bool isTracked(Type type) { return (type.isInt() || type.isBool()) && !type.isVector(); }

/// The smallest range with all these values, if the type can hold them.
MaybeRange spanning(Type type, std::initializer_list<Wide> values) {
  Wide low = std::min(values), high = std::max(values);
  Range whole = Range::of(type);
  return low >= whole.low && high <= whole.high ? MaybeRange({int64_t(low), int64_t(high)}) : std::nullopt;
}

Range join(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }
Range minimum(Range a, Range b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }
Range maximum(Range a, Range b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }
Range outcome(bool always, bool never) { return {always, !never}; }
MaybeRange provided(bool condition, Range range) { return condition ? MaybeRange(range) : std::nullopt; }

MaybeRange divide(Op op, Type type, Range a, Range b) {
  if (b.low <= 0)
    return std::nullopt;
  if (op == Op::SDiv || (op == Op::UDiv && a.isNatural()))
    return spanning(type, {a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
  if (op == Op::UDiv)
    return std::nullopt;
  if (a.isNatural())
    return Range{0, std::min(a.high, b.high - 1)};
  return Range{op == Op::SRem ? 1 - b.high : 0, b.high - 1};
}

MaybeRange shiftRight(Op op, Type type, Range a, Range b) {
  if (!b.isWithin({0, type.bits() - 1}))
    return std::nullopt;
  if (op == Op::AShr || a.isNatural())
    return spanning(type, {a.low >> b.low, a.low >> b.high, a.high >> b.low, a.high >> b.high});
  return spanning(type, {0, llvm::maxUIntN(type.bits()) >> b.low});
}

MaybeRange bitwise(Op op, Type type, Range a, Range b) {
  if (type.isBool() && op != Op::Xor)
    return op == Op::And ? minimum(a, b) : maximum(a, b);
  if (a.isSingle() && b.isSingle() && op == Op::Xor)
    return Range{a.low ^ b.low, a.low ^ b.low};
  if (op == Op::And && (a.isNatural() || b.isNatural()))
    return Range{0, std::min(a.isNatural() ? a.high : b.high, b.isNatural() ? b.high : a.high)};
  return provided(a.isNatural() && b.isNatural(), {0, int64_t(llvm::NextPowerOf2(a.high | b.high) - 1)});
}

MaybeRange combine(Op op, Type type, Range a, Range b) {
  bool areNatural = a.isNatural() && b.isNatural(), areApart = a.high < b.low || b.high < a.low;
  switch (op) {
  case Op::SDiv:
  case Op::UDiv:
  case Op::SRem:
  case Op::URem: return divide(op, type, a, b);
  case Op::LShr:
  case Op::AShr: return shiftRight(op, type, a, b);
  case Op::And:
  case Op::Or:
  case Op::Xor: return bitwise(op, type, a, b);
  case Op::Eq: return outcome(a.isSingle() && a == b, areApart);
  case Op::Ne: return outcome(areApart, a.isSingle() && a == b);
  case Op::SLt:
  case Op::ULt: return provided(op == Op::SLt || areNatural, outcome(a.high < b.low, a.low >= b.high));
  case Op::SLe:
  case Op::ULe: return provided(op == Op::SLe || areNatural, outcome(a.high <= b.low, a.low > b.high));
  case Op::SMin: return minimum(a, b);
  case Op::SMax: return maximum(a, b);
  case Op::UMin: return areNatural ? minimum(a, b) : provided(b.isNatural(), {0, b.high});
  case Op::UMax: return provided(areNatural, maximum(a, b));
  default: return std::nullopt;
  }
}

MaybeRange ofProduct24(const Instruction &product, llvm::ArrayRef<Range> operands) {
  const Range a = operands[0], b = operands[1], plus = operands.size() == 3 ? operands[2] : Range{0, 0};
  if (!isFullProduct(product, a, b))
    return std::nullopt;
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return spanning(product.type(), {low + plus.low, high + plus.high});
}

/// A comparison as `less < greater`, or `less <= greater`.
struct Ordering {
  Value *less, *greater;
  bool isStrict, isUnsigned;
};

std::optional<Ordering> orderingOf(Value *condition, bool holds) {
  auto *test = dyn_cast<Instruction>(condition);
  if (!test || !test->has(Comparison) || test->is(Op::Eq) || test->is(Op::Ne))
    return std::nullopt;
  bool isStrict = test->is(Op::SLt) || test->is(Op::ULt);
  return Ordering{test->operand(!holds), test->operand(holds), isStrict == holds,
                  test->is(Op::ULt) || test->is(Op::ULe)};
}

} // namespace

std::optional<int64_t> modulusOf(const Instruction &instruction) {
  bool isMask = instruction.is(Op::And);
  if (!(isMask || instruction.is(Op::SRem) || instruction.is(Op::URem)) || !isTracked(instruction.type()))
    return std::nullopt;
  uint64_t bits = constantBits(instruction.operand(1)).value_or(0);
  bool isSmall = bits != 0 && bits < std::min<uint64_t>(INT32_MAX, Range::of(instruction.type()).high);
  return isSmall && (!isMask || llvm::isMask_64(bits)) ? std::optional<int64_t>(bits + isMask) : std::nullopt;
}

bool isFullProduct(const Instruction &product, Range left, Range right) {
  const Range small = product.is(Op::SMul24) || product.is(Op::SMad24) ? Range{llvm::minIntN(24), llvm::maxIntN(24)}
                                                                       : Range{0, int64_t(llvm::maxUIntN(24))};
  return left.isWithin(small) && right.isWithin(small);
}

Range Range::of(Type type) {
  return type.isBool() ? Range{0, 1} : Range{llvm::minIntN(type.bits()), llvm::maxIntN(type.bits())};
}

Ranges::Ranges(const Function &function, const Loops &loops, const IdRanges &ids)
    : loops_(loops), ids_(ids), ranges_(function.valueCount()) {
  for (const Loop &loop : loops.all())
    trips_[&loop] = tripCount(loops, loop);
  for (Block *block : loops.dominators().order()) {
    if (Instruction *branch = block->edges().size() == 1 ? match(block->edges()[0], Op::Branch) : nullptr)
      learn(branch->operand(0), branch->target(0) == block, block);
    for (Instruction &instruction : *block)
      if (isTracked(instruction.type()))
        ranges_[instruction.id()] = compute(instruction);
  }
}

Range Ranges::of(const Value *value) const {
  if (const auto *constant = dyn_cast<Constant>(value)) {
    int64_t number = value->type().isBool() ? int64_t(constant->bits()) : constant->signedValue();
    return {number, number};
  }
  return value->id() < ranges_.size() && ranges_[value->id()] ? *ranges_[value->id()] : Range::of(value->type());
}

Range Ranges::at(const Value *value, const Block *block) const {
  if (auto found = facts_.find(value); found != facts_.end())
    for (const Fact &fact : llvm::reverse(llvm::ArrayRef<Fact>(found->second).take_back(MaxFactsSearched)))
      if (loops_.dominators().dominates(fact.block, block))
        return fact.range;
  return of(value);
}

void Ranges::confine(const Value *value, Range range, const Block *block) {
  Range known = at(value, block), both{std::max(known.low, range.low), std::min(known.high, range.high)};
  if (value->isLocal() && both.low <= both.high && both != known)
    facts_[value].push_back({block, both});
}

void Ranges::learn(Value *condition, bool holds, const Block *block, unsigned depth) {
  confine(condition, {holds, holds}, block);
  if (Instruction *both = match(condition, holds ? Op::And : Op::Or); both && depth < MaxConditionDepth)
    for (Value *part : both->operands())
      learn(part, holds, block, depth + 1);
  auto order = orderingOf(condition, holds);
  if (!order)
    return;
  Range less = at(order->less, block), greater = at(order->greater, block);
  if ((order->isUnsigned && !greater.isNatural()) || greater.high == INT64_MIN || less.low == INT64_MAX)
    return;
  confine(order->less, {order->isUnsigned ? 0 : INT64_MIN, greater.high - order->isStrict}, block);
  confine(order->greater, {less.low + order->isStrict, INT64_MAX}, block);
}

MaybeRange Ranges::withoutWrap(const Instruction &instruction) const {
  Type type = instruction.type();
  Range a = at(instruction.operand(0), instruction.block()), b = at(instruction.operand(1), instruction.block());
  if (instruction.is(Op::Add))
    return spanning(type, {Wide(a.low) + b.low, Wide(a.high) + b.high});
  if (instruction.is(Op::Sub))
    return spanning(type, {Wide(a.low) - b.high, Wide(a.high) - b.low});
  if (instruction.is(Op::Shl)) {
    if (!b.isWithin({0, type.bits() - 2}))
      return std::nullopt;
    b = {int64_t(1) << b.low, int64_t(1) << b.high};
  }
  return spanning(type, {Wide(a.low) * b.low, Wide(a.low) * b.high, Wide(a.high) * b.low, Wide(a.high) * b.high});
}

MaybeRange Ranges::compute(const Instruction &instruction) const {
  if (instruction.is(Op::Phi))
    return ofPhi(instruction);
  llvm::SmallVector<Range, 3> operands;
  for (Value *operand : instruction.operands()) {
    if (!isTracked(operand->type()))
      return std::nullopt;
    operands.push_back(at(operand, instruction.block()));
  }
  if (operands.empty())
    return std::nullopt;
  Type type = instruction.type(), from = instruction.operand(0)->type();
  Range a = operands.front();
  switch (instruction.op()) {
  case Op::GlobalId: return ids_.global[a.low];
  case Op::LocalId: return ids_.local[a.low];
  case Op::GroupId: return ids_.group[a.low];
  case Op::Add:
  case Op::Sub:
  case Op::Mul:
  case Op::Shl: return withoutWrap(instruction);
  case Op::Narrow: return spanning(type, {a.low, a.high});
  case Op::SExt: return from.isBool() ? Range{-a.high, -a.low} : a;
  case Op::ZExt: return a.isNatural() ? a : Range{0, int64_t(llvm::maxUIntN(from.bits()))};
  case Op::Select: return a.isSingle() ? operands[2 - a.low] : join(operands[1], operands[2]);
  case Op::SAbs:
    return spanning(type, {std::max<Wide>({a.low, -Wide(a.high), 0}), std::max<Wide>(a.high, -Wide(a.low))});
  case Op::SClamp: return provided(operands[1].high <= operands[2].low, minimum(maximum(a, operands[1]), operands[2]));
  case Op::UClamp:
    return provided(operands[1].isNatural() && operands[1].high <= operands[2].low, join(operands[1], operands[2]));
  case Op::SMul24:
  case Op::SMad24:
  case Op::UMul24:
  case Op::UMad24: return ofProduct24(instruction, operands);
  default: return operands.size() == 2 ? combine(instruction.op(), type, a, operands[1]) : std::nullopt;
  }
}

MaybeRange Ranges::ofPhi(const Instruction &phi) const {
  if (const Loop *loop = loops_.of(phi.block()); loop && loop->header == phi.block())
    return ofCounter(*loop, phi);
  MaybeRange range;
  for (auto [from, value] : llvm::zip(phi.incomingBlocks(), phi.operands())) {
    Range part = loops_.dominators().isReachable(from) ? at(value, from) : of(value);
    range = join(range.value_or(part), part);
  }
  return range;
}

MaybeRange Ranges::ofCounter(const Loop &loop, const Instruction &phi) const {
  auto counter = inductionOf(loop, phi);
  if (!counter)
    return std::nullopt;
  Type type = phi.type();
  Range start = at(counter->start, loop.preheader), whole = Range::of(type);
  if (auto trips = trips_.lookup(&loop)) {
    Wide travel = Wide(*trips - 1) * counter->step;
    return spanning(type, {start.low, start.high, start.low + travel, start.high + travel});
  }

  // The test that lets the loop go on bounds the counter on the side towards which it moves.
  bool rises = counter->step > 0;
  Wide end = rises ? whole.high : whole.low;
  Instruction *branch = match(loop.latch->terminator(), Op::Branch);
  auto order = branch ? orderingOf(branch->operand(0), branch->target(0) == loop.header) : std::nullopt;
  if (order && (rises ? order->less : order->greater) == counter->next) {
    Range limit = at(rises ? order->greater : order->less, loop.preheader);
    if (!order->isUnsigned || (rises && limit.isNatural()))
      end = rises ? Wide(limit.high) - order->isStrict : Wide(limit.low) + order->isStrict;
  }
  MaybeRange range = spanning(type, {start.low, start.high, end});
  bool mayWrap = !range || !spanning(type, {Wide(rises ? range->high : range->low) + counter->step});
  return mayWrap && !counter->next->noSignedWrap ? std::nullopt : range;
}

} // namespace krn::passes
