// `clang -triple spir` makes modules with 32-bit addresses, and published programs pass those 8-byte pointers. Most
// never look at a pointer's bits, so a new data layout is nearly all they need. Before SPIR-V 1.4 pointers are compared
// as integers, which would see half of each:
//
//   icmp (ptrtoint a to i32), (ptrtoint b to i32)   =>   icmp (ptrtoint a to i64), (ptrtoint b to i64)
#include "driver/spirv/widen_pointers.h"

#include "driver/spirv/binary.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace krn::driver::spirv {
namespace {

using namespace llvm;

constexpr const char *Layout64 = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

bool isAddress(Value *value) {
  return isa<PtrToIntOperator>(value) || (isa<ConstantInt>(value) && cast<ConstantInt>(value)->isZero());
}

void widenComparison(ICmpInst &comparison) {
  IRBuilder<> builder(&comparison);
  for (Use &operand : comparison.operands()) {
    auto *address = dyn_cast<PtrToIntOperator>(operand);
    operand =
        address ? builder.CreatePtrToInt(address->getPointerOperand(), builder.getInt64Ty()) : builder.getInt64(0);
  }
}

} // namespace

void widenPointers(Module &module) {
  module.setTargetTriple("spir64-unknown-unknown");
  module.setDataLayout(Layout64);
  for (Function &function : module) {
    std::vector<ICmpInst *> comparisons;
    for (llvm::Instruction &instruction : instructions(function)) {
      auto *comparison = dyn_cast<ICmpInst>(&instruction);
      if (comparison && all_of(comparison->operands(), isAddress))
        comparisons.push_back(comparison);
      else if (isa<IntToPtrInst>(instruction) ||
               any_of(instruction.operands(), [](Value *operand) { return isa<PtrToIntOperator>(operand); }))
        refuseNarrowPointers("it converts between a pointer and an integer");
    }
    for (ICmpInst *comparison : comparisons)
      widenComparison(*comparison);
  }
}

} // namespace krn::driver::spirv
