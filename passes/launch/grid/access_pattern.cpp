// Takes each address apart to find its stride along a dimension, and weighs the accesses.
#include "passes/launch/grid/access_pattern.h"

#include "passes/analysis/aliases.h"
#include "passes/analysis/cost.h"
#include "passes/analysis/induction.h"
#include "passes/launch/grid/layout.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>
#include <set>

namespace krn::passes {
using namespace ir;
namespace {

constexpr double UnknownTrips = 16;
constexpr unsigned MaxCounterDepth = 3;
constexpr unsigned PixelBytes = 4; ///< The channels of a pixel are as good as one element.

llvm::SmallVector<Value *> idsOf(const Function &function, unsigned dimension, MergeScope scope) {
  llvm::SmallVector<Value *> ids = queriesOf(function, Op::GlobalId, dimension);
  if (scope == MergeScope::Group)
    llvm::append_range(ids, queriesOf(function, Op::LocalId, dimension));
  return ids;
}

} // namespace

AccessPattern::AccessPattern(const Function &function, const Loops &loops, unsigned dimension, MergeScope scope)
    : loops_(loops), ids_(idsOf(function, dimension, scope)), replication_(function, ids_) {
  llvm::DenseMap<const Loop *, double> weights{{nullptr, 1}};
  for (const Loop &loop : llvm::reverse(loops.all())) {
    auto trips = tripCount(loops, loop);
    double weight = weights.lookup(loop.parent) * (trips ? double(*trips) : UnknownTrips);
    weights[&loop] = weight;
  }
  for (Block *block : loops.dominators().order()) {
    double weight = weights.lookup(loops.of(block)), work = weight * double(costOf(*block));
    work_ += work;
    workInRegions_ += replication_.isInRegion(block) ? work : 0;
    for (Instruction &access : *block) {
      if (!isPlainAccess(access) || access.operand(0)->type().space() == Space::Private)
        continue;
      Linear offset(Linear::Mode::Typical);
      Value *base = offset.addOffsetOf(access.operand(0));
      const std::optional<int64_t> stride = strideOf(access.operand(0), 0);
      accesses_.push_back(
          {&access, weight, base, offset, stride, stride ? std::abs(double(*stride)) : distanceOf(offset, 0)});
    }
  }
}

std::optional<int64_t> AccessPattern::strideOf(const Linear &sum, unsigned depth) const {
  int64_t stride = 0;
  for (auto [value, factor] : sum.terms) {
    auto part = strideOf(value, depth + 1);
    if (!part || std::abs(*part) > INT32_MAX || (*part != 0 && std::abs(factor) > INT32_MAX))
      return std::nullopt;
    stride += factor * *part;
    if (std::abs(stride) > INT32_MAX)
      return std::nullopt;
  }
  return stride;
}

std::optional<int64_t> AccessPattern::strideOf(Value *value, unsigned depth) const {
  if (llvm::is_contained(ids_, value))
    return 1;
  if (!replication_.isPerCopy(value) || (isa<Instruction>(value) && cast<Instruction>(value)->has(WorkItem)))
    return 0;
  if (depth > 2 * MaxCounterDepth)
    return std::nullopt;
  // A counter is taken to keep the stride that it starts with.
  if (Instruction *phi = match(value, Op::Phi)) {
    const Loop *loop = loops_.of(phi->block());
    return loop && loop->header == phi->block() ? strideOf(phi->incomingFor(loop->preheader), depth + 1) : std::nullopt;
  }
  Linear sum(Linear::Mode::Typical);
  if (!value->type().isPointer()) {
    sum.add(value);
    return sum.take(value) == 0 ? strideOf(sum, depth) : std::nullopt;
  }
  Value *base = sum.addOffsetOf(value);
  auto ofBase = base != value ? strideOf(base, depth + 1) : std::nullopt, ofOffset = strideOf(sum, depth);
  return ofBase && ofOffset ? std::optional(*ofBase + *ofOffset) : std::nullopt;
}

double AccessPattern::distanceOf(const Linear &sum, unsigned depth) const {
  double least = 0;
  for (auto [value, factor] : sum.terms) {
    const Instruction *phi = match(value, Op::Phi);
    const Loop *loop = phi ? loops_.of(phi->block()) : nullptr;
    Linear start(Linear::Mode::Typical);
    if (loop && loop->header == phi->block() && depth < MaxCounterDepth)
      start.add(phi->incomingFor(loop->preheader));
    const double each = start.terms.empty() ? double(strideOf(value).value_or(1)) : distanceOf(start, depth + 1);
    if (const double distance = std::abs(double(factor) * each); distance != 0 && (least == 0 || distance < least))
      least = distance;
  }
  return least;
}

bool AccessPattern::WeightedAccess::isContiguous() const {
  return stride.value_or(0) != 0 && std::abs(*stride) <= std::max(accessedType(*instruction).size(), PixelBytes);
}

double AccessPattern::loadsSaved(unsigned factor) const {
  double before = 0, saved = 0;
  std::vector<const WeightedAccess *> families; // The first of the loads that differ only by a constant.
  std::set<std::pair<size_t, int64_t>> loaded;
  for (const WeightedAccess &load : accesses_) {
    if (!load.instruction->is(Op::Load))
      continue;
    before += load.weight * factor;
    if (!load.stride || replication_.isInRegion(load.instruction->block()))
      continue;
    auto family = llvm::find_if(families, [&](const WeightedAccess *first) {
      return first->base == load.base && first->offset.terms == load.offset.terms && first->weight == load.weight;
    });
    size_t number = family - families.begin();
    if (family == families.end())
      families.push_back(&load);
    for (unsigned copy = 0; copy < factor; ++copy)
      if (!loaded.emplace(number, load.offset.constant + copy * *load.stride).second)
        saved += load.weight;
  }
  return before != 0 ? saved / before : 0;
}

unsigned AccessPattern::contiguousBytes() const {
  double contiguous = 0, scattered = 0;
  unsigned bytes = ~0U;
  for (const WeightedAccess &access : accesses_)
    if (access.isContiguous()) {
      contiguous += access.weight;
      bytes = std::min<unsigned>(bytes, std::abs(*access.stride));
    } else if (access.stride != 0) {
      scattered += access.weight;
    }
  return contiguous > 4 * scattered ? bytes : 0;
}

bool AccessPattern::staysAligned(unsigned factor) const {
  return llvm::all_of(accesses_, [&](const WeightedAccess &access) {
    if (!access.isContiguous())
      return true;
    int64_t piece = std::gcd(*access.stride * factor, int64_t(16));
    auto *buffer = dyn_cast<Parameter>(access.base);
    return (buffer ? buffer->align >= piece : isa<Global>(access.base)) &&
           llvm::all_of(access.offset.terms, [&](const Linear::Term &term) {
             return llvm::is_contained(ids_, term.value) || term.factor % piece == 0 || match(term.value, Op::Phi);
           });
  });
}

} // namespace krn::passes
