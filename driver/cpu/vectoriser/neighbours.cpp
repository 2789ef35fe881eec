// Finds the records of a kernel, so that the widener moves each as a whole and transposes it in registers.
#include "driver/cpu/vectoriser/normalise.h"

#include "driver/cpu/vectoriser/shapes.h"
#include "driver/llvm/merge_accesses.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace krn::driver::cpu {

void mergeAccesses(Function &kernel, const Shapes &shapes) {
  // A record ends where that of the next lane begins.
  auto room = [&](Instruction &access, uint64_t elementBytes) -> uint64_t {
    const Value *pointer = getLoadStorePointerOperand(&access);
    if (isa<AllocaInst>(getUnderlyingObject(pointer)))
      return 1;
    return shapes.of(pointer).hasStride() ? std::abs(shapes.of(pointer).stride) / elementBytes : UINT64_MAX;
  };
  driver::mergeAccesses(kernel, {.mostElements = room, .allowsThree = true});
}

} // namespace krn::driver::cpu
