// Expands the outermost constants first, so that each new instruction comes before those that use it.
#include "driver/llvm/constants.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/NoFolder.h>

using namespace llvm;

namespace krn::driver {
namespace {

Value *expand(Constant *constant, Function &function) {
  IRBuilder<NoFolder> builder(&function.getEntryBlock().front());
  if (auto *expression = dyn_cast<ConstantExpr>(constant))
    return builder.Insert(expression->getAsInstruction());
  Value *whole = UndefValue::get(constant->getType());
  for (const Use &part : constant->operands())
    whole = isa<ConstantVector>(constant) ? builder.CreateInsertElement(whole, part, part.getOperandNo())
                                          : builder.CreateInsertValue(whole, part, part.getOperandNo());
  return whole;
}

} // namespace

void expandUsers(Constant *constant) {
  for (User *user : SmallSetVector<User *, 8>(constant->user_begin(), constant->user_end())) {
    if (!isa<ConstantExpr, ConstantAggregate>(user))
      continue;
    auto *outer = cast<Constant>(user);
    expandUsers(outer);
    SmallDenseMap<Function *, Value *> expanded;
    for (Use &use : make_early_inc_range(outer->uses()))
      if (auto *instruction = dyn_cast<Instruction>(use.getUser())) {
        Value *&value = expanded[instruction->getFunction()];
        use.set(value = value ? value : expand(outer, *instruction->getFunction()));
      }
  }
}

} // namespace krn::driver
