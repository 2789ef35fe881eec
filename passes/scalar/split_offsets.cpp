// Rewrites each address as its base, one step for each variable, outermost loop first, and last a constant. Value
// numbering then finds that neighbouring accesses share all but the constant, and hoisting takes out the early steps.
//
//     &a[(y + 1) * 64 + k + 2]      =>      &a[y * 64] + k + 66
#include "ir/builder.h"
#include "passes/analysis/linear.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace krn::passes {
using namespace ir;
namespace {

constexpr int64_t MaxStride = 1 << 24; ///< A stride becomes the size of a type in SPIR-V.

using Values = llvm::DenseSet<const Value *>;

/// What may differ between neighbours along dimension 0.
Values varyingValues(const Function &function) {
  Values found;
  std::vector<const Value *> pending;
  for (const Block &block : function)
    for (const Instruction &query : block)
      if ((query.is(Op::GlobalId) || query.is(Op::LocalId)) && constantBits(query.operand(0)) == 0)
        pending.push_back(&query);
  while (!pending.empty()) {
    const Value *value = pending.back();
    pending.pop_back();
    if (found.insert(value).second)
      for (const Use &use : value->uses())
        pending.push_back(use.user);
  }
  return found;
}

/// Where both a row and a column are computed for each lane, as in a warp, their sum stays in 32 bits if it fits them.
void joinVaryingTerms(Linear &sum, const Values &varying, const Ranges &ranges, Builder &builder) {
  auto isComputed = [&](const Linear::Term &term) {
    const auto *source = dyn_cast<Instruction>(term.value);
    return term.value->type() == I32 && varying.contains(source) && !source->is(Op::Narrow) && !source->is(Op::Phi);
  };
  int64_t unit = 0;
  double reach = 0;
  for (const auto [value, factor] : llvm::make_filter_range(sum.terms, isComputed)) {
    const Range range = ranges.at(value, builder.block());
    unit = std::gcd(unit, factor);
    reach += std::max(std::abs(double(range.low)), std::abs(double(range.high))) * std::abs(double(factor));
  }
  if (llvm::count_if(sum.terms, isComputed) < 2 || reach > double(INT32_MAX) * double(unit))
    return;
  Value *total = builder.constant(I32, 0);
  for (const auto [value, factor] : llvm::make_filter_range(sum.terms, isComputed))
    total = builder.addMultiple(total, value, factor / unit, {.noSignedWrap = true});
  llvm::erase_if(sum.terms, isComputed);
  sum.terms.push_back({total, unit});
}

void split(Instruction &address, const Loops &loops, const Values &varying, const Ranges &ranges) {
  Linear sum(Linear::Mode::Address);
  Value *pointer = sum.addOffsetOf(&address);
  if (pointer == &address)
    return;
  Builder builder(&address);
  joinVaryingTerms(sum, varying, ranges, builder);
  auto depth = [&](const Linear::Term &term) {
    auto *definition = dyn_cast<Instruction>(term.value);
    return definition ? loops.depth(definition->block()) : 0;
  };
  llvm::stable_sort(sum.terms, [&](const Linear::Term &a, const Linear::Term &b) {
    return std::pair(depth(a), -std::abs(a.factor)) < std::pair(depth(b), -std::abs(b.factor));
  });

  for (auto [value, factor] : sum.terms) {
    Value *index = builder.resize(value, I64, Sign::Signed);
    int64_t stride = factor > 0 && factor <= MaxStride ? factor : std::gcd(factor, int64_t(16));
    if (stride != factor)
      index = builder.apply(Op::Mul, {index, builder.constant(I64, factor / stride)});
    pointer = builder.ptrAdd(pointer, index, stride);
  }
  if (sum.constant != 0) {
    int64_t stride = std::gcd(sum.constant, int64_t(address.bytes));
    pointer = builder.ptrAdd(pointer, builder.constant(I64, sum.constant / stride), stride);
  }
  address.replaceUsesWith(pointer);
  eraseIfDead(&address);
}

} // namespace

void splitOffsets(Function &function) {
  const Loops loops = canonicalLoops(function);
  const Ranges ranges(function, loops, {});
  const Values varying = varyingValues(function);
  std::vector<Instruction *> addresses;
  for (Block *block : loops.dominators().order())
    for (Instruction &step : *block)
      if (step.is(Op::PtrAdd) && llvm::any_of(step.uses(), [](const Use &use) { return !use.user->is(Op::PtrAdd); }))
        addresses.push_back(&step);
  for (Instruction *address : llvm::reverse(addresses))
    if (!address->isErased())
      split(*address, loops, varying, ranges);
}

} // namespace krn::passes
