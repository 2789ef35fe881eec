// Rewrites each address as its base, one step for each variable, outermost loop first, and last a constant. Value
// numbering then finds that neighbouring accesses share all but the constant, and hoisting takes out the early steps.
//
//     &a[(y + 1) * 64 + k + 2]      =>      &a[y * 64] + k + 66
#include "ir/builder.h"
#include "passes/analysis/linear.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace krn::passes {
using namespace ir;
namespace {

constexpr int64_t MaxStride = 1 << 24; ///< A stride becomes the size of a type in SPIR-V.

void split(Instruction &address, const Loops &loops) {
  Linear sum(Linear::Mode::Address);
  Value *pointer = sum.addOffsetOf(&address);
  if (pointer == &address)
    return;
  auto depth = [&](const Linear::Term &term) {
    auto *definition = dyn_cast<Instruction>(term.value);
    return definition ? loops.depth(definition->block()) : 0;
  };
  llvm::stable_sort(sum.terms, [&](const Linear::Term &a, const Linear::Term &b) {
    return std::pair(depth(a), -std::abs(a.factor)) < std::pair(depth(b), -std::abs(b.factor));
  });

  Builder builder(&address);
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
  Loops loops(function);
  removeUnreachableBlocks(function, loops.dominators());
  std::vector<Instruction *> addresses;
  for (Block *block : loops.dominators().order())
    for (Instruction &step : *block)
      if (step.is(Op::PtrAdd) && llvm::any_of(step.uses(), [](const Use &use) { return !use.user->is(Op::PtrAdd); }))
        addresses.push_back(&step);
  for (Instruction *address : llvm::reverse(addresses))
    if (!address->isErased())
      split(*address, loops);
}

} // namespace krn::passes
