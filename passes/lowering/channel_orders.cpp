// Intel's driver reads an ARGB image rightly only with a swizzle that it has no name for, and then tells the kernel
// that the image's order is CL_INVALID_VALUE. It names all our other orders, so an order that is no CLK_ constant is
// ARGB.
#include "ir/builder.h"
#include "passes/lowering/passes.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;

void mendChannelOrders(Module &module) {
  constexpr uint64_t FirstOrder = 0x10B0, OrderCount = 32, Argb = 0x10B7;
  for (const auto &function : module.functions())
    for (Block &block : *function)
      for (Instruction &query : llvm::make_early_inc_range(block)) {
        if (!query.is(Op::ImageOrder))
          continue;
        Builder builder(&query);
        Value *order = builder.create(Op::ImageOrder, I32, query.operands());
        Value *index = builder.apply(Op::Sub, {order, builder.constant(I32, FirstOrder)});
        Value *isKnown = builder.apply(Op::ULt, {index, builder.constant(I32, OrderCount)});
        query.replaceAndErase(builder.apply(Op::Select, {isKnown, order, builder.constant(I32, Argb)}));
      }
}

} // namespace krn::passes
