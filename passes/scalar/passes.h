// The transforms that need no knowledge of a launch. Each is described at the top of its own file.
#pragma once

#include "ir/module.h"

namespace krn::passes {

void prune(ir::Module &module);
void settleNoAlias(ir::Function &function);

enum class InlinePolicy : uint8_t {
  Failing,    ///< Only functions that can reach a `fail`.
  Profitable, ///< Also those that are small, called once, or marked.
  Thorough,   ///< Also large ones, for a kernel that is about to run.
  Everything, ///< Also those marked as never to be inlined.
};
void inlineCalls(ir::Module &module, InlinePolicy policy);
/// Inlines one call. Returns the calls that came in with the body.
std::vector<ir::Instruction *> inlineCall(ir::Instruction &call);

void promote(ir::Function &function);
/// Turns allocations into SSA values. Each must only be loaded and stored, whole and with one type.
void promoteVariables(ir::Function &function, llvm::ArrayRef<ir::Instruction *> variables);

void simplify(ir::Function &function);
/// Returns whether anything changed.
bool simplifyCfg(ir::Function &function);
/// `simplify` and `simplifyCfg` in turn, for a few rounds while they help each other.
void cleanUp(ir::Function &function);
void convertIfs(ir::Function &function);
void numberValues(ir::Function &function);
void removeDeadCode(ir::Function &function);

void rotateLoops(ir::Function &function);
void hoistInvariants(ir::Function &function);

/// Sizes in instructions, after unrolling.
struct UnrollLimits {
  uint64_t full = 160;
  uint64_t partial = 0;
};
void unrollLoops(ir::Function &function, UnrollLimits limits);

void addChecks(ir::Module &module, Diagnostics &diagnostics);
void lowerFailures(ir::Module &module, Diagnostics &diagnostics);
/// The kernel's pointer to the fault record, added if need be.
ir::Parameter *faultParameter(ir::Function &kernel);

} // namespace krn::passes
