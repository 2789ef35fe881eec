// Value numbering: a pure instruction is replaced by a twin that dominates it, and a load by the value that was last
// loaded from or stored to its address.
//
// Blocks are visited in dominator order, with a log of the writes that may have run since the entry. A remembered
// value still holds if nothing logged after it may overlap it. Both the search of the log and the search for the writes
// on the ways into a join are bounded, and give up on the safe side, so the pass takes linear time.
#include "passes/analysis/aliases.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr size_t MaxWritesSearched = 96, MaxBlocksSearched = 24;

/// A pure instruction with its hash, so that searching and growing the table need not load the instructions in it.
struct Computation {
  Instruction *instruction;
  unsigned hash = 0;
};

Computation computationOf(Instruction &instruction) {
  bool isCommutative = instruction.has(Commutative);
  uint64_t hash = 0;
  for (Value *operand : instruction.operands())
    hash = (isCommutative ? hash : hash * 31) + llvm::hash_value(operand);
  return {&instruction,
          unsigned(llvm::hash_combine(hash, instruction.op(), instruction.type().key(), instruction.bytes))};
}

/// Makes computations equal when they give the same.
struct SameResult {
  static Computation getEmptyKey() { return {nullptr, 0}; }
  static Computation getTombstoneKey() { return {nullptr, 1}; }
  static unsigned getHashValue(Computation computation) { return computation.hash; }
  static bool isEqual(Computation first, Computation second) {
    const Instruction *a = first.instruction, *b = second.instruction;
    if (first.hash != second.hash || !a || !b)
      return first.hash == second.hash && a == b;
    if (a->op() != b->op() || a->type() != b->type() || a->bytes != b->bytes || a->rounding != b->rounding ||
        a->saturate != b->saturate)
      return false;
    return a->operands() == b->operands() ||
           (a->has(Commutative) && !a->isGuard() && a->operand(0) == b->operand(1) && a->operand(1) == b->operand(0));
  }
};

class Numbering {
public:
  explicit Numbering(Function &function) : dominators_(function), blocks_(function.blockCount()) {
    removeUnreachableBlocks(function, dominators_);
  }

  void run() {
    for (Block *block : dominatorPreOrder(dominators_)) {
      if (Block *parent = dominators_.parent(block)) {
        log_.resize(blocks_[parent->id()].logSize);
        logWritesBetween(parent, block);
      }
      for (Instruction &instruction : llvm::make_early_inc_range(*block))
        if (instruction.info().isPure())
          visitPure(instruction);
        else
          visitEffect(instruction);
      blocks_[block->id()].logSize = log_.size();
    }
  }

private:
  struct Remembered {
    Value *value = nullptr;
    Block *block = nullptr;
    size_t logSize = 0;
  };
  struct BlockState {
    size_t logSize = 0; ///< At its end.
    std::optional<llvm::SmallVector<Instruction *, 0>> writes;
  };

  void visitPure(Instruction &instruction) {
    auto [slot, isNew] = computed_.insert(computationOf(instruction));
    if (isNew)
      return;
    Instruction *&twin = slot->instruction;
    if (dominators_.dominates(twin->block(), instruction.block())) {
      twin->noSignedWrap &= instruction.noSignedWrap;
      instruction.replaceAndErase(twin);
    } else {
      twin = &instruction; // The walk has left the twin's subtree for good.
    }
  }

  void visitEffect(Instruction &instruction) {
    std::optional<Footprint> written = aliases_.written(instruction);
    if (written)
      log_.push_back(*written);
    if (!isPlainAccess(instruction))
      return;
    Footprint footprint = written ? *written : *aliases_.read(instruction);
    Remembered &known = memory_[{footprint.address.base, footprint.address.offset, accessedType(instruction).key()}];
    if (!written && stillHolds(known, footprint, instruction.block()))
      instruction.replaceAndErase(known.value);
    else
      known = {written ? instruction.operand(1) : &instruction, instruction.block(), log_.size()};
  }

  bool stillHolds(const Remembered &known, const Footprint &footprint, Block *here) {
    if (!known.value || !dominators_.dominates(known.block, here))
      return false;
    if (footprint.address.base->type().space() == Space::Constant)
      return true;
    // A write without a base spares hidden allocations. One with a size but no base marks a search that gave up.
    return log_.size() - known.logSize <= MaxWritesSearched &&
           std::none_of(log_.begin() + known.logSize, log_.end(), [&](const Footprint &write) {
             return (!write.address.base && write.bytes != 0) || aliases_.mayOverlap(write, footprint);
           });
  }

  llvm::ArrayRef<Instruction *> writesOf(Block *block) {
    auto &writes = blocks_[block->id()].writes;
    if (!writes) {
      writes.emplace();
      for (Instruction &instruction : *block)
        if (instruction.has(Writes) || instruction.isVolatile)
          writes->push_back(&instruction);
    }
    return *writes;
  }

  void logWritesBetween(Block *parent, Block *block) {
    size_t before = log_.size();
    llvm::SmallPtrSet<Block *, 8> seen{parent};
    llvm::SmallVector<Block *> pending{block};
    while (!pending.empty())
      for (Instruction *edge : pending.pop_back_val()->edges()) {
        if (!seen.insert(edge->block()).second)
          continue;
        llvm::ArrayRef<Instruction *> writes = writesOf(pending.emplace_back(edge->block()));
        if (seen.size() > MaxBlocksSearched || log_.size() - before + writes.size() > MaxWritesSearched) {
          log_.push_back({.bytes = ~uint64_t(0)});
          return;
        }
        for (Instruction *write : writes)
          log_.push_back(*aliases_.written(*write));
      }
  }

  Dominators dominators_;
  Aliases aliases_;
  std::vector<BlockState> blocks_;
  std::vector<Footprint> log_;
  llvm::DenseSet<Computation, SameResult> computed_;
  llvm::DenseMap<std::tuple<Value *, int64_t, uint32_t>, Remembered> memory_; // by base, offset and type
};

} // namespace

void numberValues(Function &function) { Numbering(function).run(); }

} // namespace krn::passes
