// A part is launched at its own offset and with its own group size, so its global ids, local ids and local sizes are
// right as they are.
//
//   %group = group_id 0    becomes    %near = group_id 0
//                                     %group = add %near, whole.firstGroup[0]
#include "passes/launch/uneven_groups.h"

#include "ir/builder.h"

#include <llvm/ADT/STLExtras.h>

#include <cstddef>

namespace krn::passes {
using namespace ir;
namespace {

constexpr unsigned Lanes = sizeof(WholeLaunch) / sizeof(uint64_t);

std::optional<size_t> fieldFor(Op query) {
  switch (query) {
  case Op::GlobalSize: return offsetof(WholeLaunch, globalSize);
  case Op::GlobalOffset: return offsetof(WholeLaunch, offset);
  case Op::EnqueuedLocalSize: return offsetof(WholeLaunch, groupSize);
  case Op::NumGroups: return offsetof(WholeLaunch, groupCount);
  case Op::GroupId: return offsetof(WholeLaunch, firstGroup);
  default: return std::nullopt;
  }
}

void answer(Instruction &query, size_t field, Value *whole) {
  Builder builder(&query);
  const uint64_t dimension = *constantBits(query.operand(0));
  Value *value = builder.extract(whole, field / sizeof(uint64_t) + dimension);
  if (query.is(Op::GroupId))
    value = builder.apply(Op::Add, {builder.query(Op::GroupId, dimension), value});
  query.replaceAndErase(value);
}

} // namespace

void answerForWholeLaunch(Module &module) {
  for (const auto &function : module.functions()) {
    function->requiredGroupSize.reset();
    function->allowsNonUniformGroups = false;
    Value *whole = function->addParameter(I64.withLanes(Lanes),
                                          {.name = "krn.whole", .typeName = function->isKernel ? "ulong16" : ""});
    for (Block &block : *function)
      for (Instruction &instruction : llvm::make_early_inc_range(block))
        if (instruction.is(Op::Call))
          instruction.addOperand(whole);
        else if (const std::optional<size_t> field = fieldFor(instruction.op()))
          answer(instruction, *field, whole);
  }
}

} // namespace krn::passes
