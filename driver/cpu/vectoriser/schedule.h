// The order in which a vector runs the blocks of a function when its lanes disagree about a branch.
//
// The blocks are numbered so that every edge but a back edge leads to a higher number, and so that each loop, and each
// block with those that it dominates, has consecutive numbers. A vector always goes on with the lowest block that
// some of its lanes are waiting for. Which blocks *may* be waited for while another runs is known statically, and all
// else follows from it. This is partial linearisation (Moll and Hack, PLDI 2018), extended across back edges.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <vector>

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace krn::driver::cpu {

class Schedule {
public:
  struct Step {
    llvm::BasicBlock *block;
    unsigned origin = 0;                    ///< An earlier step that runs once before any lane sets out for this one.
    bool rejoins = false;                   ///< Whether all the lanes of the origin come here.
    bool diverges = false;                  ///< Whether lanes may disagree about its branch.
    llvm::SmallVector<unsigned, 4> waiting; ///< The steps that other lanes may be waiting for meanwhile, in order.
    bool mayBeEmpty = false;                ///< Whether the vector may come by with no lane for it.
    bool mixes = false;                     ///< Whether its lanes may have arrived at different times.

    bool needsGuard() const { return mayBeEmpty && !rejoins && !waiting.empty(); }
  };

  /// For a function with canonical loops (prepare.h) and at most one `ret`, alone in its block.
  explicit Schedule(llvm::Function &function);

  /// Takes note of more divergent branches. Returns whether there were any.
  bool update(llvm::function_ref<bool(const llvm::BasicBlock &)> diverges);

  const std::vector<Step> &steps() const { return steps_; }
  unsigned numberOf(const llvm::BasicBlock *block) const { return numbers_.lookup(block); }
  const Step &stepOf(const llvm::BasicBlock *block) const { return steps_[numberOf(block)]; }

private:
  void findRejoins();
  bool addWaiting(unsigned number, llvm::ArrayRef<unsigned> waiting);
  void goOn(llvm::ArrayRef<unsigned> waiting, llvm::ArrayRef<unsigned> targets);
  bool propagate();

  std::vector<Step> steps_;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> numbers_;
};

} // namespace krn::driver::cpu
