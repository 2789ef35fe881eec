// A GPU's compiler evaluates `3.0f / n` exactly once specialisation has made `n` a constant, while the GPU's own
// division may be a few units in the last place off. So that all variants give the same bits, an operand of an inexact
// operation that was not a constant before specialisation must not look like one after it.
//
// Each such operand is first marked as `copysign(x, x)`, which is `x` but which no pass folds. Afterwards the mark is
// dropped where the value still varies, and otherwise becomes a trip through a volatile variable.
#include "ir/builder.h"
#include "passes/lowering/passes.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

bool isInexact(const Instruction &instruction) {
  constexpr Op Exact[] = {Op::Ceil, Op::Floor, Op::Rint, Op::Round,  Op::Trunc,      Op::FAbs,       Op::CopySign,
                          Op::Fma,  Op::FMax,  Op::FMin, Op::FClamp, Op::FMaxCommon, Op::FMinCommon, Op::Step};
  return instruction.is(Op::FDiv) || (instruction.info().isBuiltin() && instruction.type().isFloat() &&
                                      !llvm::is_contained(Exact, instruction.op()));
}

/// The values that no inlining, unrolling or folding can make constant.
class VaryingValues {
public:
  explicit VaryingValues(const Function &function) {
    if (function.isKernel)
      varying_.insert(function.parameters().begin(), function.parameters().end());
    for (Block *block : reversePostOrder(function)) {
      for (Instruction &instruction : *block)
        if (varies(instruction))
          varying_.insert(&instruction);
      visited_.insert(block);
    }
  }

  bool contains(const Value *value) const { return varying_.contains(value); }

private:
  bool varies(const Instruction &instruction) const {
    auto isVarying = [&](const Value *value) { return contains(value); };
    switch (instruction.op()) {
    case Op::Call: return false;
    case Op::GlobalId:
    case Op::LocalId:
    case Op::GroupId: return true;
    case Op::Load: return instruction.operand(0)->type().space() != Space::Private && isVarying(instruction.operand(0));
    case Op::Select: return llvm::count_if(instruction.operands(), isVarying) >= 2;
    case Op::Phi: // What a loop makes of a value that varies is taken to vary too.
      return llvm::all_of(instruction.incomingBlocks(), [&](Block *from) {
        return !visited_.contains(from) || isVarying(instruction.incomingFor(from));
      });
    case Op::Vector: return llvm::all_of(instruction.operands(), isVarying);
    case Op::Insert: return isVarying(instruction.operand(0)) && isVarying(instruction.operand(1));
    default: return llvm::any_of(instruction.operands(), isVarying);
    }
  }

  llvm::DenseSet<const Value *> varying_;
  llvm::DenseSet<const Block *> visited_;
};

} // namespace

void markInexactOperands(Module &module) {
  for (const auto &function : module.functions())
    for (Block &block : *function)
      for (Instruction &instruction : block)
        for (unsigned index = 0; isInexact(instruction) && index < instruction.operands().size(); ++index)
          if (Value *operand = instruction.operand(index); operand->type().isFloat() && !isa<Constant>(operand))
            instruction.setOperand(index, Builder(&instruction).apply(Op::CopySign, {operand, operand}));
}

void hideMarkedConstants(Module &module) {
  for (const auto &function : module.functions()) {
    if (function->isDeclaration())
      continue;
    const VaryingValues varying(*function);
    for (Block &block : *function)
      for (Instruction &mark : llvm::make_early_inc_range(block)) {
        if (!mark.is(Op::CopySign) || mark.operand(0) != mark.operand(1))
          continue;
        Value *value = mark.operand(0);
        if (const Type type = value->type(); !varying.contains(&mark)) {
          Builder builder(&mark);
          Instruction *variable = builder.allocate(type, type.size(), type.size());
          builder.store(variable, value, type.size())->isVolatile = true;
          value = builder.create(Op::Load, type, {variable}, {.align = unsigned(type.size()), .isVolatile = true});
        }
        mark.replaceAndErase(value);
      }
  }
}

} // namespace krn::passes
