// Puts the accesses to local memory in an alias scope that excludes those to global and constant memory.
#include "driver/llvm/aliasing.h"

#include "driver/kernel_info.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace krn::driver {

void separateAddressSpaces(Function &function) {
  LLVMContext &context = function.getContext();
  MDBuilder metadata(context);
  MDNode *local = MDNode::get(context, metadata.createAliasScope("local", metadata.createAliasScopeDomain("spaces")));
  for (Instruction &access : instructions(function)) {
    Value *address = getLoadStorePointerOperand(&access);
    unsigned space = address ? address->getType()->getPointerAddressSpace() : PrivateSpace;
    if (space == PrivateSpace || space == GenericSpace)
      continue;
    unsigned kind = space == LocalSpace ? LLVMContext::MD_alias_scope : LLVMContext::MD_noalias;
    access.setMetadata(kind, MDNode::concatenate(access.getMetadata(kind), local));
  }
}

} // namespace krn::driver
