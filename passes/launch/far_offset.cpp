//   %id = global_id 0    becomes    %near = global_id 0
//                                   %id = add %near, OFFSET
#include "passes/launch/far_offset.h"

#include "ir/builder.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {

using namespace ir;

void addToGlobalIds(Module &module, const Size3 &offset) {
  for (const auto &function : module.functions())
    for (Block &block : *function)
      for (Instruction &query : llvm::make_early_inc_range(block)) {
        if (!query.is(Op::GlobalId) && !query.is(Op::GlobalOffset))
          continue;
        const uint64_t dimension = *constantBits(query.operand(0));
        if (offset[dimension] == 0)
          continue;
        Builder builder(&query);
        Value *near = builder.query(query.op(), dimension);
        query.replaceAndErase(builder.apply(Op::Add, {near, builder.constant(query.type(), offset[dimension])}));
      }
}

} // namespace krn::passes
