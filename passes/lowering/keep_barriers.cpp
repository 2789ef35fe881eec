// A work-item that fails returns at once, and on Intel's GPUs the rest of its group then waits for it at the next
// barrier for ever. So in a kernel that can fail, all barriers become one, which work-items keep visiting after they
// have ended:
//
//     for (;;) {
//       barrier(); bool allHaveEnded = ended == groupSize; barrier();
//       if (allHaveEnded) return;
//       switch (place) { the code from each barrier up to the next, or up to a return, which adds 1 to `ended` }
//     }
//
// Our own driver lets a group go on without the work-items that have returned, and does not need this.
#include "ir/builder.h"
#include "ir/fault.h"
#include "passes/analysis/call_graph.h"
#include "passes/lowering/passes.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr uint64_t LocalAndGlobal = 3;

bool reachesBarrier(Function *kernel) {
  auto hasBarrier = [](const Function *function) {
    return findInstruction(*function, [](const Instruction &each) { return each.is(Op::Barrier); });
  };
  return llvm::any_of(calleesFirst(kernel), hasBarrier);
}

Value *groupItems(Builder &builder) {
  Value *items = builder.query(Op::LocalSize, 0);
  for (unsigned dimension : {1, 2})
    items = builder.apply(Op::Mul, {items, builder.query(Op::LocalSize, dimension)});
  return builder.resize(items, I32, Sign::Unsigned);
}

void joinBarriers(Function &kernel) {
  std::vector<Instruction *> allocations, barriers, returns;
  for (Block *block : removeUnreachableBlocks(kernel))
    for (Instruction &instruction : *block)
      if (instruction.is(Op::Alloca) || instruction.is(Op::Barrier) || instruction.is(Op::Return))
        (instruction.is(Op::Alloca)    ? allocations
         : instruction.is(Op::Barrier) ? barriers
                                       : returns)
            .push_back(&instruction);
  Block *entry = kernel.entry();
  for (Instruction *allocation : allocations)
    if (allocation != &*entry->begin())
      allocation->moveBefore(&*entry->begin());

  // Each piece starts a block, and ends the block before it with a jump that will lead to the one barrier.
  std::vector<Instruction *> jumps;
  auto cutBefore = [&](Instruction *first) {
    Block *before = first->block(), *after = before->splitBefore(first);
    jumps.push_back(Builder(before).jump(after));
  };
  cutBefore(&*llvm::find_if(*entry, [](Instruction &each) { return !each.is(Op::Alloca); }));
  for (Instruction *barrier : barriers) {
    cutBefore(barrier);
    barrier->erase();
  }
  std::vector<Instruction *> variables;
  for (Block &block : llvm::drop_begin(kernel))
    demoteLiveOuts(&block, variables);

  Global *ended = kernel.module().addGlobal(kernel.module().uniqueName("ended"), Space::Local);
  ended->element = I32;
  ended->bytes = ended->align = I32.size();
  Builder builder(jumps.front());
  builder.store(ended, builder.constant(I32, 0), ended->align);

  Block *meeting = kernel.addBlock(), *resume = kernel.addBlock(), *idle = kernel.addBlock(), *end = kernel.addBlock();
  builder.moveToEnd(meeting);
  Instruction *place = builder.phi(I32);
  builder.create(Op::Barrier, Void, {builder.constant(I32, LocalAndGlobal)});
  Value *allHaveEnded = builder.apply(Op::Eq, {builder.load(I32, ended, ended->align), groupItems(builder)});
  builder.create(Op::Barrier, Void, {builder.constant(I32, LocalAndGlobal)});
  builder.branch(allHaveEnded, end, resume);
  Builder(end).ret();
  Instruction *choice = Builder(resume).create(Op::Switch, Void, {place});
  choice->addTarget(idle);

  // One latch makes plain to a GPU's compiler that the lanes of a sub-group meet again before the barrier.
  Block *latch = kernel.addBlock();
  builder.moveToEnd(latch);
  Instruction *nextPlace = builder.phi(I32);
  builder.jump(meeting);
  place->addIncoming(latch, nextPlace);
  for (unsigned index = 0; Instruction *jump : jumps) {
    Constant *number = builder.constant(I32, ++index);
    choice->addOperand(number);
    choice->addTarget(jump->target(0));
    jump->setTarget(0, index == 1 ? meeting : latch);
    (index == 1 ? place : nextPlace)->addIncoming(jump->block(), number);
  }
  for (Instruction *exit : returns) {
    Builder(exit).create(Op::AtomicAdd, I32, {ended, builder.constant(I32, 1)});
    Builder(exit).jump(idle);
    exit->erase();
  }
  Builder(idle).jump(latch);
  nextPlace->addIncoming(idle, builder.constant(I32, 0));
  promoteVariables(kernel, variables);
}

} // namespace

void keepBarriersWhole(Module &module) {
  std::vector<Function *> kernels = kernelsOf(module);
  std::erase_if(kernels, [](Function *kernel) {
    return kernel->parameters().empty() || kernel->parameters().back()->name != FaultParameterName;
  });
  keepBarriersWholeIn(module, std::move(kernels));
}

void keepBarriersWholeIn(Module &module, std::vector<Function *> kernels) {
  std::erase_if(kernels, std::not_fn(reachesBarrier));
  if (kernels.empty())
    return;
  inlineCalls(module, InlinePolicy::Everything);
  for (Function *kernel : kernels)
    joinBarriers(*kernel);
  prune(module);
}

} // namespace krn::passes
