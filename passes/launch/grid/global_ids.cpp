// Finds the global ids that a kernel works out from its group, as one that comes from CUDA does. If it wants nothing
// else of its group, it may then be regrouped like any other.
//
//     get_group_id(0) * 64 + get_local_id(0)      =>      get_global_id(0) - offset
#include "passes/analysis/call_graph.h"
#include "passes/analysis/summary.h"
#include "passes/launch/grid/digits.h"
#include "passes/launch/grid/layout.h"
#include "passes/scalar/passes.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr size_t MostTerms = 12;

/// Ids fit 31 bits here, so no change of width changes one.
bool isId(Value *value, Op query, unsigned dimension) {
  Instruction *instruction = dyn_cast<Instruction>(value);
  if (instruction && instruction->has(Resize) && instruction->type().bits() >= 32)
    return isId(instruction->operand(0), query, dimension);
  return instruction && instruction->is(query) && constantBits(instruction->operand(0)) == dimension;
}

struct Term {
  Value *value;
  uint64_t factor;
};

/// Their sum wraps as `sum` does.
llvm::SmallVector<Term> termsOf(Instruction &sum) {
  llvm::SmallVector<Term> terms{{&sum, 1}};
  for (size_t at = 0; at < terms.size() && terms.size() < MostTerms;) {
    const auto *part = dyn_cast<Instruction>(terms[at].value);
    const uint64_t factor = terms[at].factor;
    const std::optional<uint64_t> number =
        part && (part->is(Op::Mul) || part->is(Op::Shl)) ? constantBits(part->operand(1)) : std::nullopt;
    if (part && (part->is(Op::Add) || part->is(Op::Sub))) {
      terms[at].value = part->operand(0);
      terms.push_back({part->operand(1), part->is(Op::Add) ? factor : -factor});
    } else if (number) {
      terms[at] = {part->operand(0), part->is(Op::Mul) ? factor * *number : factor << *number % 64};
    } else {
      ++at;
    }
  }
  return terms;
}

void recover(LaunchContext &launch, unsigned dimension) {
  const uint64_t size = (*launch.grid.groupSize)[dimension];
  auto place = [&](Builder &builder) {
    return withNumber(builder, Op::Sub, shortId(builder, Op::GlobalId, dimension), launch.grid.offset[dimension]);
  };
  if (size == 1)
    return replaceQueries(launch.kernel, Op::GroupId, dimension, place);
  if (size == launch.grid.globalSize[dimension])
    return replaceQueries(launch.kernel, Op::LocalId, dimension, place);

  for (Block &block : launch.kernel)
    for (Instruction &sum : llvm::make_early_inc_range(block)) {
      if (!(sum.is(Op::Add) || sum.is(Op::Sub)) || sum.type().isVector())
        continue;
      llvm::SmallVector<Term> terms = termsOf(sum);
      auto take = [&](Op query) {
        uint64_t factor = 0;
        for (Term &term : terms)
          factor += isId(term.value, query, dimension) ? std::exchange(term.factor, 0) : 0;
        return factor;
      };
      const uint64_t groups = take(Op::GroupId), items = take(Op::LocalId);
      if (groups == 0 || (groups - items * size) << (64 - sum.type().bits()) != 0)
        continue;
      Builder builder(&sum);
      terms.insert(terms.begin(), {builder.resize(place(builder), sum.type(), Sign::Signed), items});
      Value *total = builder.constant(sum.type(), 0);
      for (const auto [value, factor] : terms)
        total = builder.addMultiple(total, value, factor);
      sum.replaceAndErase(total);
    }
}

} // namespace

bool recoverGlobalIds(LaunchContext &launch) {
  Function &kernel = launch.kernel;
  if (findInstruction(kernel, [](const Instruction &each) { return each.is(Op::Barrier); }))
    return false;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    recover(launch, dimension);
  cleanUp(kernel);
  removeDeadCode(kernel);
  kernel.requiredGroupSize.reset(); // The grid has it too.
  if (summarise(kernel).observesGroup)
    return false;
  launch.grid.groupSize.reset();
  numberValues(kernel);
  narrow(kernel, launch.ids());
  cleanUp(kernel);
  launch.remark("the kernel uses its group only to work out its global ids");
  return true;
}

} // namespace krn::passes
