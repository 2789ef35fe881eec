// The passes that improve the code of one work-item. Each is described at the top of its own file.
#pragma once

#include "ir/module.h"
#include "passes/analysis/ranges.h"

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

/// Returns whether an access now names its address space.
bool inferSpaces(ir::Function &function);
/// Runs `inferSpaces` too, since each of the two makes work for the other.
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

void narrow(ir::Function &function, const IdRanges &ids);
/// Whether an allocation could live in a GPU's registers even if its indices vary.
bool isSmallArray(const ir::Instruction &allocation);
void selectElements(ir::Function &function, const IdRanges &ids);
void splitOffsets(ir::Function &function);
void inferAlignment(ir::Function &function);

} // namespace krn::passes
