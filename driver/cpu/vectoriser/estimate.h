// How long a normalised kernel takes, for each number of work-items in a vector.
#pragma once

#include "driver/cpu/vectoriser/prices.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace krn::driver::cpu {

class Estimator {
public:
  struct Estimate {
    bool spills = false; ///< Whether some values do not fit the registers.
    double cycles = 0;   ///< For one work-item.
    double size = 0;     ///< Of the code, in the same unit: what one pass through all of it would take.
    /// Loops that are counted as running one lane after another, because that is faster.
    std::vector<const llvm::Loop *> scalarLoops;
    llvm::DenseMap<const llvm::Function *, double> calls; ///< The cycles of each callee, for a whole vector.
  };

  /// `functions` are the kernel and the copies that it calls, as vectoriser/callees.h gives them, with their shapes.
  Estimator(llvm::ArrayRef<llvm::Function *> functions, const Machine &machine);
  const Shapes &shapes() const { return shapes_; }
  Estimate at(unsigned width) const;
  const llvm::LoopInfo &loops() const { return loops_; }

private:
  /// How often a block runs in one round of its loop.
  struct Share {
    double alone = 1, inVector = 1;
  };

  void findTrips();
  void findShares();
  bool diverges(const llvm::Loop &loop) const;
  std::vector<unsigned> pressures(const Prices &prices) const;
  double conflicts(llvm::ArrayRef<const llvm::Instruction *> body, const Prices &prices, unsigned width) const;
  double waiting(llvm::ArrayRef<const llvm::Instruction *> body, const llvm::Loop *loop, const Prices &prices,
                 double busy) const;
  double wholeOf(unsigned width, Estimate &estimate) const;
  double roundOf(const llvm::Loop *loop, unsigned width, llvm::ArrayRef<unsigned> pressures, Estimate &estimate) const;

  llvm::Function &kernel_;
  const Shapes shapes_;
  std::vector<std::unique_ptr<Estimator>> callees_;
  const Machine &machine_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::DenseMap<const llvm::Instruction *, unsigned> places_;                        ///< In the order of the schedule.
  llvm::DenseMap<const llvm::Loop *, std::vector<const llvm::Instruction *>> bodies_; ///< Without inner loops.
  llvm::DenseSet<const llvm::Value *> hoisted_; ///< The same for the whole launch, and so computed only once.
  llvm::DenseSet<const llvm::Value *> evicted_; ///< Accesses whose lines leave the cache before their loop ends.
  llvm::DenseMap<const llvm::Loop *, double> trips_;
  llvm::DenseSet<const llvm::Loop *> short_; ///< Loops that count between bounds which data give.
  llvm::DenseMap<const llvm::BasicBlock *, Share> shares_;
};

} // namespace krn::driver::cpu
