// LLVM's analysis of loop counters, with all that it needs.
#pragma once

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

#include <optional>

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

/// By how much a counter moves in each trip of the loop, or a pointer in bytes, if that is a constant other than 0.
inline std::optional<int64_t> stepOf(const llvm::Value &value, const llvm::Loop &loop,
                                     llvm::ScalarEvolution &evolution) {
  const auto *walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(const_cast<llvm::Value *>(&value)));
  const auto *step =
      walk && walk->getLoop() == &loop ? llvm::dyn_cast<llvm::SCEVConstant>(walk->getOperand(1)) : nullptr;
  return step ? std::optional(step->getAPInt().getSExtValue()) : std::nullopt;
}

} // namespace krn::driver::cpu
