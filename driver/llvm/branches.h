// Branching in the middle of a block, and joining again.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace krn::driver {

/// Emits `condition ? yes() : no()`, where both give null or values of one type. `weights` may say which is likelier.
inline llvm::Value *createChoice(llvm::IRBuilderBase &builder, llvm::Value *condition,
                                 llvm::function_ref<llvm::Value *()> yes, llvm::function_ref<llvm::Value *()> no,
                                 llvm::MDNode *weights = nullptr) {
  llvm::Instruction *next = &*builder.GetInsertPoint(), *yesEnd = nullptr, *noEnd = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(condition, next, &yesEnd, &noEnd, weights);
  builder.SetInsertPoint(yesEnd);
  llvm::Value *ifYes = yes();
  builder.SetInsertPoint(noEnd);
  llvm::Value *ifNo = no();
  builder.SetInsertPoint(next);
  if (!ifYes)
    return nullptr;
  llvm::PHINode *result = builder.CreatePHI(ifYes->getType(), 2);
  result->addIncoming(ifYes, yesEnd->getParent());
  result->addIncoming(ifNo, noEnd->getParent());
  return result;
}

/// Gives `phi` a value for each that `model` has. Two edges from one block share theirs, as LLVM requires.
inline void addIncomings(llvm::PHINode &phi, const llvm::PHINode &model,
                         llvm::function_ref<llvm::Value *(const llvm::Use &, llvm::BasicBlock &from)> make) {
  for (const llvm::Use &incoming : model.incoming_values()) {
    llvm::BasicBlock *from = model.getIncomingBlock(incoming);
    phi.addIncoming(phi.getBasicBlockIndex(from) >= 0 ? phi.getIncomingValueForBlock(from) : make(incoming, *from),
                    from);
  }
}

} // namespace krn::driver
