// Decides what to inline. A call on a GPU passes its arguments through memory and fences off the scheduler, so
// everything is inlined unless it asks not to be, or its copies would make the kernel slow to compile.
#include "driver/cuda/ptx.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace krn::driver::cuda {
namespace {

using namespace llvm;

/// The primitives, and every function that reaches one.
SetVector<Function *> usersOfPrimitives(Module &module) {
  SetVector<Function *> found;
  for (Function &function : module)
    if (function.isDeclaration() && !function.isIntrinsic())
      found.insert(&function);
  for (size_t next = 0; next < found.size(); ++next)
    for (User *user : found[next]->users())
      if (auto *call = dyn_cast<CallInst>(user))
        found.insert(call->getFunction());
  return found;
}

bool isCostlyToCopy(const Function &function) {
  // Up to the first size a call costs about as much as the function does. The second bounds the instructions that the
  // copies of a larger one may add.
  constexpr uint64_t SmallFunction = 400, MaxGrowth = 4000;
  uint64_t size = function.getInstructionCount();
  return size > SmallFunction && size * function.getNumUses() > size + MaxGrowth;
}

} // namespace

void planInlining(Function &kernel) {
  SetVector<Function *> required = usersOfPrimitives(*kernel.getParent());
  for (Function &function : *kernel.getParent()) {
    function.removeFnAttr(Attribute::OptimizeNone);
    if (function.isDeclaration() || &function == &kernel)
      continue;
    if (!required.count(&function) && (function.hasFnAttribute(Attribute::NoInline) || isCostlyToCopy(function)))
      continue;
    function.removeFnAttr(Attribute::NoInline);
    function.addFnAttr(Attribute::AlwaysInline);
    for (User *user : function.users())
      if (auto *call = dyn_cast<CallInst>(user))
        call->removeFnAttr(Attribute::NoInline);
    // Once inlined, `restrict` would let loads move across a barrier.
    if (required.count(&function))
      for (Argument &argument : function.args())
        argument.removeAttr(Attribute::NoAlias);
  }
}

} // namespace krn::driver::cuda
