// Puts value ranges to use: decides guards and clamps, proves that arithmetic does not wrap, moves 64-bit arithmetic
// to 32 bits, and picks the cheaper of a signed and an unsigned operation. With 1024 work-items:
//
//     %i = add %id, i64 1                   %i = add (narrow %id), i32 1 nsw
//     %ok = ult %i, i64 2000         =>     %ok = true
#include "ir/builder.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

bool isScalarInt(Type type) { return type.isInt() && !type.isVector(); }

/// Gives a better value for one instruction, built before it if need be, or null.
class Narrower {
public:
  Narrower(Instruction &instruction, const Ranges &ranges)
      : it_(instruction), ranges_(ranges), builder_(&instruction) {}

  Value *improve() {
    Type type = it_.type();
    if (!it_.info().isPure() && !it_.is(Op::Phi))
      return nullptr;
    if (Range range = ranges_.of(&it_); range.isSingle() && !type.isVector() && (type.isInt() || type.isBool()))
      return builder_.constant(type, range.low);
    if (it_.is(Op::Phi))
      return fits32(&it_) ? narrowPhi() : nullptr;
    if (it_.operands().empty() || !isScalarInt(it_.operand(0)->type()))
      return nullptr;
    if (it_.has(Conversion))
      return conversion();
    if (Value *operand = unchangedOperand())
      return operand;
    if (Value *difference = knownQuotient())
      return difference;
    if (it_.has(Product24))
      return fullProduct();
    return arithmetic();
  }

private:
  Range range(unsigned operand) const { return ranges_.at(it_.operand(operand), it_.block()); }
  bool fits32(const Value *value) const { return value->type() == I64 && ranges_.of(value).isWithin(Range::of(I32)); }
  bool areNatural() const {
    return llvm::all_of(it_.operands(), [&](Value *operand) { return ranges_.at(operand, it_.block()).isNatural(); });
  }

  Value *narrowPhi() {
    Instruction *phi = builder_.phi(I32);
    for (auto [from, value] : llvm::zip(it_.incomingBlocks(), it_.operands()))
      phi->addIncoming(from, Builder(from->terminator()).resize(value, I32, Sign::Signed));
    return Builder(it_.block()->firstNonPhi()).resize(phi, I64, Sign::Signed);
  }

  Value *conversion() {
    Value *from = it_.operand(0);
    bool isNatural = range(0).isNatural();
    if (it_.is(Op::SExt) || (it_.is(Op::ZExt) && isNatural)) {
      Instruction *cut = match(from, Op::Narrow);
      if (cut && cut->operand(0)->type() == it_.type() && ranges_.of(cut->operand(0)).isWithin(Range::of(from->type())))
        return cut->operand(0);
      return it_.is(Op::ZExt) && from->type() == I32 ? builder_.resize(from, I64, Sign::Signed) : nullptr;
    }
    if ((it_.is(Op::SIToFP) && fits32(from)) || (it_.is(Op::UIToFP) && isNatural))
      return builder_.create(Op::SIToFP, it_.type(), {fits32(from) ? builder_.resize(from, I32, Sign::Signed) : from},
                             it_.attributes());
    return nullptr;
  }

  /// The operand that a minimum, a maximum, a clamp or an absolute value leaves as it is.
  Value *unchangedOperand() const {
    auto choose = [&](bool first, bool second) { return first ? it_.operand(0) : second ? it_.operand(1) : nullptr; };
    if ((it_.is(Op::UMin) || it_.is(Op::UMax) || it_.is(Op::UClamp)) && !areNatural())
      return nullptr;
    switch (it_.op()) {
    case Op::SMin:
    case Op::UMin: return choose(range(0).high <= range(1).low, range(1).high <= range(0).low);
    case Op::SMax:
    case Op::UMax: return choose(range(0).low >= range(1).high, range(1).low >= range(0).high);
    case Op::SClamp:
    case Op::UClamp: return choose(range(0).isWithin({range(1).high, range(2).low}), false);
    case Op::SAbs: return choose(range(0).isNatural(), false);
    default: return nullptr;
    }
  }

  /// A remainder whose quotient is always the same is a subtraction.
  Value *knownQuotient() {
    auto modulus = modulusOf(it_);
    if (!modulus || !range(0).isNatural() || range(0).low / *modulus != range(0).high / *modulus)
      return nullptr;
    Value *multiple = builder_.constant(it_.type(), range(0).low / *modulus * *modulus);
    return builder_.apply(Op::Sub, {it_.operand(0), multiple}, {.noSignedWrap = true});
  }

  /// mul24 and mad24 of small numbers are ordinary arithmetic, which the other passes see through.
  Value *fullProduct() {
    if (!isFullProduct(it_, range(0), range(1)))
      return nullptr;
    Value *product = builder_.apply(Op::Mul, it_.operands().take_front(2));
    return it_.operands().size() == 2 ? product : builder_.apply(Op::Add, {product, it_.operand(2)});
  }

  /// Of natural numbers, an unsigned division is cheaper, and a signed comparison is easier to reason about.
  static Op preferredForNaturals(Op op) {
    switch (op) {
    case Op::SDiv: return Op::UDiv;
    case Op::SRem: return Op::URem;
    case Op::ULt: return Op::SLt;
    case Op::ULe: return Op::SLe;
    default: return op;
    }
  }

  /// Whether the same operation on the low halves of the operands gives the same number.
  bool worksIn32Bits(Op op) const {
    if (!llvm::all_of(it_.operands(), [&](Value *operand) { return fits32(operand); }) ||
        !(it_.type() == Bool || fits32(&it_)))
      return false;
    if (info(op).has(Shift))
      return areNatural() && range(1).high < 31;
    if (info(op).has(Clamp | Division) && it_.operands().size() == 2)
      return areNatural();
    return info(op).has(Arithmetic | Bitwise | Comparison) && op != Op::ULt && op != Op::ULe;
  }

  Value *arithmetic() {
    if (it_.is(Op::Add) || it_.is(Op::Sub) || it_.is(Op::Mul) || it_.is(Op::Shl))
      it_.noSignedWrap |= ranges_.withoutWrap(it_).has_value();
    Op op = preferredForNaturals(it_.op());
    if (op != it_.op() && !areNatural())
      op = it_.op();
    if (!worksIn32Bits(op))
      return op != it_.op() ? builder_.apply(op, it_.operands()) : nullptr;
    Value *left = builder_.resize(it_.operand(0), I32, Sign::Signed),
          *right = builder_.resize(it_.operand(1), I32, Sign::Signed);
    Value *result = builder_.apply(op, {left, right}, it_.attributes());
    return it_.type() == Bool ? result : builder_.resize(result, I64, Sign::Signed);
  }

  Instruction &it_;
  const Ranges &ranges_;
  Builder builder_;
};

} // namespace

void narrow(Function &function, const IdRanges &ids) {
  Loops loops = canonicalLoops(function);
  Ranges ranges(function, loops, ids);
  std::vector<Instruction *> instructions;
  for (Block *block : loops.dominators().order())
    for (Instruction &instruction : *block)
      instructions.push_back(&instruction);
  // Users come before their operands, since a new instruction has no range.
  for (Instruction *instruction : llvm::reverse(instructions))
    if (Value *better = Narrower(*instruction, ranges).improve())
      instruction->replaceAndErase(better);
}

} // namespace krn::passes
