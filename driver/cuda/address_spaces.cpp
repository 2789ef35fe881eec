// Renumbers address spaces for NVPTX.
//
// PTX's own constant space is no match for OpenCL's: a kernel's argument cannot point into it, it holds 64 KiB, and
// work-items that read different addresses take turns. Global memory, read through the read-only cache, has none of
// these limits.
#include "driver/cuda/ptx.h"
#include "driver/llvm/retype.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace krn::driver::cuda {

using namespace llvm;

void mapAddressSpaces(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto *load = dyn_cast<LoadInst>(&instruction))
        if (load->getPointerAddressSpace() == ConstantSpace && load->isSimple())
          load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(module.getContext(), {}));
  for (GlobalVariable &variable : module.globals())
    if (variable.getAddressSpace() == ConstantSpace)
      variable.setConstant(true);

  retype(module, [](Type *type) -> Type * {
    if (!type->isPointerTy())
      return type;
    unsigned space = type->getPointerAddressSpace();
    space = space == ConstantSpace ? GlobalSpace : space == GenericSpace ? PrivateSpace : space;
    return PointerType::get(type->getContext(), space);
  });
}

} // namespace krn::driver::cuda
