// Moves a loop's test from its top to its bottom. The body is then sure to run once the loop is entered, which lets
// loads leave it, and the latch decides the trip count.
//
//     while (test) body;      =>      if (test) do body; while (test);
#include "ir/builder.h"
#include "passes/loops/passes.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr long MaxTestSize = 16;

/// Makes one test of the two in `while (a || b)`, if the second can be computed beforehand.
void joinTests(const Loops &loops, const Loop &loop) {
  Instruction *first = match(loop.header->terminator(), Op::Branch);
  Block *body = first ? first->target(0) : nullptr, *other = first ? first->target(1) : nullptr;
  Instruction *second = other && other->edges().size() == 1 ? match(other->terminator(), Op::Branch) : nullptr;
  if (!second || second->target(0) != body || !loops.contains(loop, body) || loops.contains(loop, second->target(1)) ||
      !body->phis().empty() || std::distance(other->begin(), other->end()) > MaxTestSize ||
      !llvm::all_of(*other, [&](const Instruction &each) { return &each == second || each.info().isPure(); }))
    return;
  while (&*other->begin() != second)
    other->begin()->moveBefore(first);
  first->setOperand(0, Builder(first).apply(Op::Or, {first->operand(0), second->operand(0)}));
  jumpInstead(other, second->target(1));
}

/// The block that would become the header, or null if the loop is better left alone.
Block *bodyAfterTest(const Loops &loops, const Loop &loop) {
  auto isInside = [&](Block *block) { return loops.contains(loop, block); };
  Instruction *branch = match(loop.header->terminator(), Op::Branch);
  if (!branch || llvm::all_of(branch->targets(), isInside) || !llvm::all_of(loop.latch->successors(), isInside))
    return nullptr;
  if (llvm::count_if(*loop.header, [](Instruction &test) { return !test.is(Op::Phi); }) > MaxTestSize ||
      llvm::any_of(*loop.header, [](Instruction &test) { return test.has(Convergent); }))
    return nullptr;
  return branch->target(isInside(branch->target(0)) ? 0 : 1);
}

void rotate(const Loop &loop, Block *body, std::vector<Instruction *> &variables) {
  Block *header = loop.header;
  demoteLiveOuts(header, variables);
  CloneMap map;
  for (Instruction *phi : header->phis()) {
    map.values[phi] = phi->incomingFor(loop.preheader);
    phi->removeIncoming(loop.preheader);
  }
  body->unrollHint = std::exchange(header->unrollHint, 0);
  cloneRegion(header, map);
  retarget(loop.preheader, header, map(header));
}

} // namespace

void rotateLoops(Function &function) {
  for (const Loops before(function); const Loop &loop : before.all())
    joinTests(before, loop);
  Loops loops = canonicalLoops(function);
  std::vector<Instruction *> variables;
  for (const Loop &loop : loops.all())
    if (Block *body = bodyAfterTest(loops, loop))
      rotate(loop, body, variables);
  promoteVariables(function, variables);
  if (!loops.all().empty())
    cleanUp(function);
}

} // namespace krn::passes
