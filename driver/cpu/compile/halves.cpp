// Rewrites comparisons, minima and maxima of halves to work on floats, which gives the same results.
#include "driver/cpu/compile/halves.h"

#include "driver/cpu/calls.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace krn::driver::cpu {

void widenHalves(Function &function) {
  for (Instruction *instruction : collect(function)) {
    auto *call = dyn_cast<IntrinsicInst>(instruction);
    const Intrinsic::ID id = call ? call->getIntrinsicID() : Intrinsic::ID{Intrinsic::not_intrinsic};
    if (!isa<FCmpInst>(instruction) && id != Intrinsic::minnum && id != Intrinsic::maxnum)
      continue;
    Type *type = instruction->getOperand(0)->getType();
    if (!type->getScalarType()->isHalfTy())
      continue;
    IRBuilder<> builder(instruction);
    Value *first = builder.CreateFPExt(instruction->getOperand(0), type->getWithNewType(builder.getFloatTy()));
    Value *second = builder.CreateFPExt(instruction->getOperand(1), first->getType());
    replace(instruction, call ? builder.CreateFPTrunc(builder.CreateBinaryIntrinsic(id, first, second), type)
                              : builder.CreateFCmp(cast<FCmpInst>(instruction)->getPredicate(), first, second));
  }
}

} // namespace krn::driver::cpu
