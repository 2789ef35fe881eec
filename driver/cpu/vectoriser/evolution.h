// LLVM's analysis of loop counters, with all that it needs.
#pragma once

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

namespace krn::driver::cpu {

struct Evolution {
  explicit Evolution(llvm::Function &function)
      : dominators(function), loops(dominators), library(noLibrary), assumptions(function),
        scalars(function, library, assumptions, dominators, loops) {}

  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  llvm::TargetLibraryInfoImpl noLibrary;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::ScalarEvolution scalars;
};

} // namespace krn::driver::cpu
