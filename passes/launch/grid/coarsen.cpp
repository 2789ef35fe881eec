// Merges several work-items into one, as replication.h describes. Each per-copy instruction is followed at once by its
// copies, so all the loads of a statement come before its stores; each region is followed by its copies, in a chain.
//
//     for (k = 0; k < n; k++)                 for (k = 0; k < n; k++) {
//       t += a[id][k] * b[k];          =>       t0 += a[id][k] * b[k];  t1 += a[id + 1][k] * b[k]; }
#include "passes/launch/grid/digits.h"
#include "passes/launch/grid/replication.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

class Coarsener {
public:
  Coarsener(Function &function, Parameter *id, unsigned factor)
      : function_(function), id_(id), replication_(function, id), copies_(factor - 1) {}

  bool isLegal() const { return !replication_.obstacle(); }

  void run(uint64_t neighbours, uint64_t runs) {
    std::vector<Block *> shared = reversePostOrder(function_);
    llvm::erase_if(shared, [&](Block *block) { return replication_.isInRegion(block); });
    std::vector<Instruction *> instructions;
    llvm::DenseMap<Instruction *, const Replication::Region *> regionAt;
    for (const Replication::Region &region : replication_.regions())
      regionAt[region.before->terminator()] = &region;
    for (Block *block : shared)
      for (Instruction &instruction : *block)
        if (replication_.isPerCopy(&instruction) || regionAt.count(&instruction))
          instructions.push_back(&instruction);

    Builder builder(&*function_.entry()->begin());
    for (size_t index = 1; index <= copies_.size(); ++index)
      copies_[index - 1].values[id_] =
          withNumber(builder, Op::Add, id_, index / neighbours * neighbours * runs + index % neighbours);
    for (Instruction *instruction : instructions)
      if (instruction->isTerminator())
        repeatRegion(*regionAt[instruction]);
      else
        repeatInstruction(*instruction);
    for (Instruction *phi : instructions)
      if (phi->is(Op::Phi))
        for (CloneMap &copy : copies_)
          for (auto [from, value] : llvm::zip(phi->incomingBlocks(), phi->operands()))
            cast<Instruction>(copy(phi))->addIncoming(from, copy(value));
  }

private:
  void repeatInstruction(Instruction &original) {
    Instruction *position = original.next();
    for (CloneMap &copy : copies_)
      copy.values[&original] =
          original.is(Op::Phi) ? Builder(position).phi(original.type()) : cloneInstruction(original, copy, position);
  }

  void repeatRegion(const Replication::Region &region) {
    Block *head = region.before->splitBefore(region.before->terminator());
    Builder(region.before).jump(head);
    std::vector<Block *> blocks{head};
    llvm::append_range(blocks, region.blocks);
    llvm::SmallVector<Block *> leaving;
    for (Block *block : blocks)
      if (llvm::is_contained(block->successors(), region.after))
        leaving.push_back(block);
    Block *tail = blocks.emplace_back(splitPredecessors(region.after, leaving));

    for (CloneMap &copy : copies_)
      cloneBlocks(blocks, function_, copy);
    Block *last = tail;
    for (CloneMap &copy : copies_) {
      retarget(last, region.after, copy(head));
      last = copy(tail);
    }
    region.after->renameIncoming(tail, last);
  }

  Function &function_;
  Parameter *id_;
  Replication replication_;
  std::vector<CloneMap> copies_; // all but the first, which is the original
};

} // namespace

bool coarsen(Function &function, Parameter *id, uint64_t factor, uint64_t neighbours, uint64_t runs) {
  if (factor == 1)
    return true;
  removeUnreachableBlocks(function);
  unifyExits(function);
  Coarsener coarsener(function, id, factor);
  if (coarsener.isLegal())
    coarsener.run(neighbours, runs);
  return coarsener.isLegal();
}

} // namespace krn::passes
