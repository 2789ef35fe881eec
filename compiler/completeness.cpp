// A depth-first walk of the calls, on a stack of its own because chains of calls can be long.
#include "compiler/completeness.h"

#include "passes/analysis/call_graph.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>

namespace krn::compiler {
namespace {

using namespace ir;

class CompletenessCheck {
public:
  CompletenessCheck(const Module &module, Diagnostics &diagnostics) : module_(module), diagnostics_(diagnostics) {}

  void visitKernel(const Function &kernel) {
    if (!isOnPath_.count(&kernel))
      enter(kernel);
    while (!path_.empty()) {
      Frame &frame = path_.back();
      if (frame.calls.empty()) {
        isOnPath_[frame.function] = false;
        path_.pop_back();
        continue;
      }
      const Instruction &call = *frame.calls.back();
      frame.calls.pop_back();
      if (isOnPath_.lookup(call.callee))
        reportRecursion(call);
      else if (!isOnPath_.count(call.callee))
        enter(*call.callee, call.location);
    }
  }

private:
  struct Frame {
    const Function *function;
    std::vector<const Instruction *> calls; ///< Still to follow, the first last.
  };

  void reportUndefined(const std::string &name, Location used, Location declared) {
    diagnostics_.report(module_.diagnostic(used, "'" + name + "' is used but never defined"));
    if (declared)
      diagnostics_.report(module_.diagnostic(declared, "it is declared here", Severity::Note));
  }

  void reportRecursion(const Instruction &call) {
    std::string cycle;
    for (auto frame = std::ranges::find(path_, call.callee, &Frame::function); frame != path_.end(); ++frame)
      cycle.append(frame->function->name).append(" -> ");
    diagnostics_.report(
        module_.diagnostic(call.location, "recursion is not allowed in OpenCL C: " + cycle + call.callee->name));
  }

  void enter(const Function &function, Location calledAt = {}) {
    isOnPath_[&function] = true;
    if (function.isDeclaration())
      reportUndefined(function.name, calledAt, function.location);
    Frame frame{&function, {}};
    for (Block &block : function)
      for (Instruction &instruction : block) {
        if (instruction.callee)
          frame.calls.push_back(&instruction);
        for (Value *operand : instruction.operands())
          if (auto *global = dyn_cast<Global>(operand))
            visitGlobal(*global, instruction.location);
      }
    std::ranges::reverse(frame.calls);
    path_.push_back(std::move(frame));
  }

  void visitGlobal(const Global &root, Location usedAt) {
    for (llvm::SmallVector<std::pair<const Global *, Location>> pending{{&root, usedAt}}; !pending.empty();) {
      auto [global, location] = pending.pop_back_val();
      if (!seenGlobals_.insert(global).second)
        continue;
      if (global->isDeclaration)
        reportUndefined(global->name, location, global->location);
      for (const Global::Relocation &relocation : global->relocations)
        pending.emplace_back(relocation.target, global->location);
    }
  }

  const Module &module_;
  Diagnostics &diagnostics_;
  std::vector<Frame> path_;
  llvm::DenseMap<const Function *, bool> isOnPath_; ///< Holds every function seen.
  llvm::DenseSet<const Global *> seenGlobals_;
};

} // namespace

bool checkComplete(const Module &module, Diagnostics &diagnostics) {
  unsigned errors = diagnostics.errorCount();
  CompletenessCheck check(module, diagnostics);
  for (const Function *kernel : passes::kernelsOf(module))
    check.visitKernel(*kernel);
  return diagnostics.errorCount() == errors;
}

} // namespace krn::compiler
