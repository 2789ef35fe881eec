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

#include <bit>

namespace krn::passes {
using namespace ir;
namespace {

constexpr size_t MostTerms = 8;

/// Ids fit 31 bits here, so no change of width changes one.
bool isId(Value *value, Op query, unsigned dimension) {
  Instruction *instruction = dyn_cast<Instruction>(value);
  if (instruction && instruction->has(Resize) && instruction->type().bits() >= 32)
    return isId(instruction->operand(0), query, dimension);
  return instruction && instruction->is(query) && constantBits(instruction->operand(0)) == dimension;
}

llvm::SmallVector<Value *> termsOf(Instruction &sum) {
  llvm::SmallVector<Value *> terms{&sum};
  for (size_t at = 0; at < terms.size() && terms.size() < MostTerms;)
    if (Instruction *part = match(terms[at], Op::Add)) {
      terms[at] = part->operand(0);
      terms.push_back(part->operand(1));
    } else {
      ++at;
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

  auto isGroupStart = [&](Value *term) {
    Instruction *product = match(term, Op::Mul), *shift = match(term, Op::Shl);
    const bool scales =
        product ? constantBits(product->operand(1)) == size
                : shift && std::has_single_bit(size) && constantBits(shift->operand(1)) == std::bit_width(size) - 1;
    return scales && isId((product ? product : shift)->operand(0), Op::GroupId, dimension);
  };
  for (Block &block : launch.kernel)
    for (Instruction &sum : llvm::make_early_inc_range(block)) {
      if (!sum.is(Op::Add))
        continue;
      llvm::SmallVector<Value *> terms = termsOf(sum);
      Value **start = llvm::find_if(terms, isGroupStart);
      Value **local = llvm::find_if(terms, [&](Value *term) { return isId(term, Op::LocalId, dimension); });
      if (start == terms.end() || local == terms.end())
        continue;
      Builder builder(&sum);
      Value *total = builder.resize(place(builder), sum.type(), Sign::Signed);
      for (Value *&term : terms)
        if (&term != start && &term != local)
          total = builder.apply(Op::Add, {total, term});
      sum.replaceAndErase(total);
    }
}

} // namespace

bool recoverGlobalIds(LaunchContext &launch) {
  Function &kernel = launch.kernel;
  if (kernel.requiredGroupSize || findInstruction(kernel, [](const Instruction &each) { return each.is(Op::Barrier); }))
    return false;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    recover(launch, dimension);
  removeDeadCode(kernel);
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
