// Puts a copy of the loop in front of it, and a second loop around the copy.
#include "passes/loops/strips.h"

#include "ir/builder.h"
#include "passes/analysis/induction.h"
#include "passes/utilities/edit.h"

namespace krn::passes {
using namespace ir;

/// Ends `latch` with the step and the test of a new counter.
static Instruction *addCounter(Block *entry, Block *header, Block *latch, Block *exit, uint64_t trips) {
  Instruction *counter = Builder(header).phi(I32);
  Builder builder(latch);
  Value *next = builder.apply(Op::Add, {counter, builder.constant(I32, 1)}, {.noSignedWrap = true});
  counter->addIncoming(entry, builder.constant(I32, 0));
  counter->addIncoming(latch, next);
  builder.branch(builder.apply(Op::SLt, {next, builder.constant(I32, trips)}), header, exit);
  return counter;
}

bool canRunInStrips(const Loops &loops, const Loop &loop) {
  return loop.isInnermost && loop.preheader && loop.latch && loop.latch->terminator()->is(Op::Branch) &&
         loops.exitingBlocks(loop) == llvm::SmallVector<Block *>{loop.latch};
}

Strips runInStrips(const Loop &loop, uint64_t rounds, uint64_t length, std::optional<uint64_t> trips,
                   std::vector<Instruction *> &variables) {
  Function &function = loop.header->function();
  Strips strips;
  strips.head = function.addBlock();
  strips.tail = function.addBlock();
  demoteLiveOuts(loop.blocks, variables);
  cloneRegion(loop.blocks, strips.copies);
  Block *first = strips.copies(loop.header), *last = strips.copies(loop.latch);
  first->unrollHint = 0;
  strips.after = last->splitBefore(last->terminator());
  retarget(strips.after, first, loop.header);
  retarget(loop.preheader, loop.header, strips.head);
  Builder(strips.head).jump(first);

  for (Instruction *phi : loop.header->phis()) {
    auto *inner = cast<Instruction>(strips.copies(phi));
    Value *next = inner->incomingFor(strips.after), *left = next;
    Instruction *outer = Builder(strips.head).phi(phi->type());
    outer->addIncoming(loop.preheader, phi->incomingFor(loop.preheader));
    outer->addIncoming(strips.tail, next);
    inner->removeIncoming(loop.preheader);
    inner->removeIncoming(strips.after);
    inner->addIncoming(strips.head, outer);
    inner->addIncoming(last, next);
    // So that the remaining trips can still be counted.
    if (auto counter = inductionOf(loop, *phi)) {
      Builder builder(strips.after->terminator());
      const __int128 travel = __int128(rounds) * length * counter->step;
      Constant *distance = builder.constant(phi->type(), uint64_t(travel));
      left = builder.apply(Op::Add, {counter->start, distance},
                           {.noSignedWrap = counter->next->noSignedWrap && distance->signedValue() == travel});
    }
    phi->removeIncoming(loop.preheader);
    phi->addIncoming(strips.after, left);
  }
  strips.trip = addCounter(strips.head, first, last, strips.tail, length);
  strips.round = addCounter(loop.preheader, strips.head, strips.tail, strips.after, rounds);

  if (Instruction *test = strips.after->terminator(); trips)
    test->setOperand(0,
                     function.module().constant(Bool, (*trips > rounds * length) == (test->target(0) == loop.header)));
  return strips;
}

} // namespace krn::passes
