// Takes sums and constant multiples apart.
#include "passes/analysis/linear.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

/// No product grows past this, so that no sum of products overflows.
constexpr int64_t ProductLimit = int64_t(1) << 48;

std::optional<int64_t> boundedProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product > ProductLimit || product < -ProductLimit)
    return std::nullopt;
  return product;
}

} // namespace

void Linear::add(Value *integer, int64_t factor) {
  if (auto *number = dyn_cast<Constant>(integer))
    if (auto product = boundedProduct(number->signedValue(), factor)) {
      constant += *product;
      return;
    }
  auto *instruction = dyn_cast<Instruction>(integer);
  if (!instruction || --budget_ < 0 || !addParts(*instruction, factor))
    addTerm(integer, factor);
}

bool Linear::addParts(Instruction &instruction, int64_t factor) {
  bool isTypical = mode_ == Mode::Typical;
  bool isExact = instruction.noSignedWrap || isTypical || (mode_ == Mode::Address && instruction.type() == I64);
  auto *right = instruction.operands().size() > 1 ? dyn_cast<Constant>(instruction.operand(1)) : nullptr;
  std::optional<int64_t> leftFactor;
  switch (instruction.op()) {
  case Op::Add:
  case Op::Sub:
    if (isExact) {
      add(instruction.operand(0), factor);
      add(instruction.operand(1), instruction.is(Op::Add) ? factor : -factor);
    }
    return isExact;
  case Op::Mul:
    if (isExact && right)
      leftFactor = boundedProduct(factor, right->signedValue());
    break;
  case Op::SMul24:
  case Op::UMul24:
  case Op::SMad24:
  case Op::UMad24:
    if (isTypical && right)
      leftFactor = boundedProduct(factor, right->signedValue());
    if (leftFactor && instruction.operands().size() == 3)
      add(instruction.operand(2), factor);
    break;
  case Op::Shl:
    if (isExact && right && right->bits() < 31)
      leftFactor = boundedProduct(factor, int64_t(1) << right->bits());
    break;
  case Op::SExt:
  case Op::ZExt:
  case Op::Narrow:
    if (instruction.operand(0)->type().isInt() && (isTypical || instruction.is(Op::SExt)))
      leftFactor = factor;
    break;
  case Op::SClamp:
  case Op::UClamp:
  case Op::SMin:
  case Op::UMin:
  case Op::SMax:
  case Op::UMax:
    if (isTypical && right)
      leftFactor = factor;
    break;
  default: break;
  }
  if (leftFactor)
    add(instruction.operand(0), *leftFactor);
  return leftFactor.has_value();
}

void Linear::addTerm(Value *value, int64_t factor) {
  factor += take(value);
  if (factor == 0)
    return;
  auto rank = [](const Value *of) { return of->isLocal() ? of->id() : ~0U; };
  terms.insert(llvm::find_if(terms, [&](const Term &term) { return rank(term.value) > rank(value); }), {value, factor});
}

Value *Linear::addOffsetOf(Value *pointer) {
  for (Instruction *step; (step = match(pointer, Op::PtrAdd)) && step->bytes < ProductLimit && --budget_ >= 0;) {
    add(step->operand(1), int64_t(step->bytes));
    pointer = step->operand(0);
  }
  return pointer;
}

int64_t Linear::take(const Value *value) {
  auto *found = llvm::find_if(terms, [&](const Term &term) { return term.value == value; });
  if (found == terms.end())
    return 0;
  int64_t factor = found->factor;
  terms.erase(found);
  return factor;
}

} // namespace krn::passes
