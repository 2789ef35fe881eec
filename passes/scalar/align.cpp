// Raises the alignment of loads and stores to what their addresses prove, so that a GPU can join neighbouring ones
// into wide accesses. It counts the low zero bits of every integer and pointer, starting from the best guess.
#include "passes/analysis/aliases.h"
#include "passes/scalar/passes.h"

#include <algorithm>
#include <bit>

namespace krn::passes {
using namespace ir;
namespace {

constexpr unsigned MaxZeros = 4, WideBytes = 1U << MaxZeros;

unsigned zerosIn(uint64_t number) { return std::countr_zero(number | WideBytes); }

class Zeros {
public:
  explicit Zeros(Function &function) : zeros_(function.valueCount(), MaxZeros) {
    std::vector<Instruction *> pending;
    for (Block &block : function)
      for (Instruction &instruction : block)
        pending.push_back(&instruction);
    while (!pending.empty()) {
      Instruction *instruction = pending.back();
      pending.pop_back();
      if (unsigned zeros = compute(*instruction); zeros < zeros_[instruction->id()]) {
        zeros_[instruction->id()] = zeros;
        for (const Use &use : instruction->uses())
          pending.push_back(use.user);
      }
    }
  }

  unsigned of(const Value *value) const {
    if (const auto *constant = dyn_cast<Constant>(value))
      return zerosIn(constant->bits());
    if (const auto *global = dyn_cast<Global>(value))
      return zerosIn(global->align);
    if (const auto *parameter = dyn_cast<Parameter>(value))
      return parameter->align != 0 ? zerosIn(parameter->align) : 0;
    return zeros_[value->id()];
  }

private:
  unsigned least(llvm::ArrayRef<Value *> values) const {
    unsigned zeros = MaxZeros;
    for (Value *value : values)
      zeros = std::min(zeros, of(value));
    return zeros;
  }

  unsigned compute(const Instruction &instruction) const {
    llvm::ArrayRef<Value *> operands = instruction.operands();
    switch (instruction.op()) {
    case Op::Add:
    case Op::Sub:
    case Op::Or:
    case Op::SMin:
    case Op::Narrow:
    case Op::SExt:
    case Op::ZExt:
    case Op::Phi: return least(operands);
    case Op::Select: return least(operands.drop_front());
    case Op::And: return std::max(of(operands[0]), of(operands[1]));
    case Op::Mul: return of(operands[0]) + of(operands[1]);
    case Op::Shl: return of(operands[0]) + std::min<uint64_t>(constantBits(operands[1]).value_or(0), MaxZeros);
    case Op::PtrAdd: return std::min(of(operands[0]), of(operands[1]) + zerosIn(instruction.bytes));
    default: return 0;
    }
  }

  std::vector<unsigned> zeros_;
};

} // namespace

void inferAlignment(Function &function) {
  for (Block &block : function)
    for (Instruction &instruction : block)
      for (Value *operand : instruction.operands())
        if (auto *array = dyn_cast<Global>(operand);
            array && array->type().space() == Space::Local && array->bytes % WideBytes == 0)
          array->align = std::max(array->align, WideBytes);
  Zeros zeros(function);
  for (Block &block : function)
    for (Instruction &access : block)
      if (isPlainAccess(access))
        access.align = std::max(access.align, 1U << zeros.of(access.operand(0)));
}

} // namespace krn::passes
