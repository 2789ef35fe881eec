// Every block is taken to run on every trip of the loops around it. The work is done on a copy, whose loops can be
// given the form that the analysis of counters needs.
#include "passes/utilities/work_bound.h"

#include "ir/clone.h"
#include "passes/analysis/call_graph.h"
#include "passes/analysis/induction.h"
#include "passes/analysis/ranges.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/DenseSet.h>

#include <cmath>

namespace krn::passes {
using namespace ir;

/// From a constant count, or from the range of the limit that a rising counter is tested against.
static double mostTrips(const Loops &loops, const Loop &loop, const Ranges &ranges) {
  if (const std::optional<uint64_t> known = tripCount(loops, loop))
    return double(*known);
  Instruction *branch = match(loop.latch->terminator(), Op::Branch);
  Instruction *test = branch && branch->target(0) == loop.header ? match(branch->operand(0), Op::SLt) : nullptr;
  if (!test || loops.contains(loop, branch->target(1)))
    return INFINITY;
  for (const Instruction *phi : loop.header->phis())
    if (auto counter = inductionOf(loop, *phi);
        counter && counter->next == test->operand(0) && counter->step > 0 && counter->next->noSignedWrap)
      return 1 + std::max(0.0, double(ranges.of(test->operand(1)).high) - double(ranges.of(counter->start).low)) /
                     double(counter->step);
  return INFINITY;
}

static double boundOf(Function &function, const llvm::DenseMap<const Function *, double> &callees) {
  const Loops loops = canonicalLoops(function);
  const Ranges ranges(function, loops, {});
  llvm::DenseMap<const Loop *, double> rounds{{nullptr, 1}};
  for (const Loop &loop : llvm::reverse(loops.all())) {
    const double outer = rounds.lookup(loop.parent);
    rounds[&loop] = outer * mostTrips(loops, loop, ranges);
  }
  double total = 0;
  llvm::DenseSet<const Block *> earlier;
  for (Block *block : loops.dominators().order()) {
    earlier.insert(block);
    for (const Block *next : block->successors())
      if (earlier.contains(next) && !loops.dominators().dominates(next, block)) // A cycle with two entries.
        return INFINITY;
    for (const Instruction &instruction : *block)
      total += rounds.lookup(loops.of(block)) * (1 + callees.lookup(instruction.callee));
  }
  return total;
}

double mostInstructionsOf(const Function &kernel) {
  const std::unique_ptr<Module> copy = cloneModule(kernel.module(), &kernel);
  Function *root = copy->findFunction(kernel.name);
  llvm::DenseMap<const Function *, double> bounds;
  for (Function *function : calleesFirst(root))
    if (!function->isDeclaration()) {
      const double bound = boundOf(*function, bounds);
      bounds[function] = bound;
    }
  return bounds.lookup(root);
}

} // namespace krn::passes
