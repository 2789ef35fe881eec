// Decimal literals that are too large for `long`. C never makes such a literal unsigned, and clang gives it a signed
// type of 128 bits, so that -9223372036854775808 is negative. We have no such type, but keep the exact value through
// constant expressions, comparisons and conversions. Other arithmetic with a run-time value takes the low 64 bits.
#include "frontend/check/checker.h"
#include "frontend/check/constants.h"

namespace krn::frontend {
namespace {

using Signed = __int128;
using Unsigned = unsigned __int128;

std::optional<Signed> fold(Operator op, Signed left, Signed right) {
  switch (op) {
  case Operator::Add: return Unsigned(left) + right;
  case Operator::Subtract: return Unsigned(left) - right;
  case Operator::Multiply: return Unsigned(left) * right;
  case Operator::Divide: return right == -1 ? -Unsigned(left) : right ? std::optional(left / right) : std::nullopt;
  case Operator::Remainder: return right == -1 ? 0 : right ? std::optional(left % right) : std::nullopt;
  case Operator::ShiftLeft: return Unsigned(left) << (right & 127);
  case Operator::ShiftRight: return left >> (right & 127);
  case Operator::And: return left & right;
  case Operator::Or: return left | right;
  case Operator::Xor: return left ^ right;
  default: return compare(op, left, right);
  }
}

} // namespace

bool Checker::isOversized(const Expression *expression) {
  return expression->ifIs<Constant>() && expression->as<Constant>().exact;
}

const Expression *Checker::oversized(Signed exact, SourceLocation location) {
  auto *result = node<Constant>(types.get(exact > INT64_MAX ? Scalar::ULong : Scalar::Long), location);
  result->lanes = keep<uint64_t>(uint64_t(exact)).data();
  result->exact = keep<Signed>(exact).data();
  return result;
}

const Expression *Checker::convertOversized(const Constant &number, const Type *type) {
  if (!type->isFloat())
    return constant(type, type->isBool() ? *number.exact != 0 : number.bits(), number.location);
  llvm::APInt bits(128, {number.bits(), uint64_t(*number.exact >> 64)});
  return constant(type, floatBits(bits, Sign::Signed, type), number.location);
}

const Expression *Checker::oversizedBinary(Operator op, const Expression *left, const Expression *right) {
  auto isInteger = [](const Expression *side) { return side->type->isScalar() && side->type->isInteger(); };
  if (!isInteger(left) || !isInteger(right) || (isShift(op) && !isOversized(left)))
    return nullptr;
  SourceLocation location = left->location;
  if (left->ifIs<Constant>() && right->ifIs<Constant>()) {
    std::optional<Signed> result = fold(op, left->as<Constant>().exactValue(), right->as<Constant>().exactValue());
    return !result            ? nullptr
           : isComparison(op) ? constant(types.intType, *result, location)
                              : oversized(*result, location);
  }
  if (!isComparison(op))
    return nullptr;
  bool isLeftKnown = isOversized(left);
  const Expression *other = isLeftKnown ? right : left;
  const Type *type = types.integer(64, other->type->sign());
  Signed exact = *(isLeftKnown ? left : right)->as<Constant>().exact;
  if (exact == (type->isSigned() ? Signed(int64_t(exact)) : Signed(uint64_t(exact))))
    return binary(op, convert(left, type), convert(right, type), location);
  // The constant lies beyond every value of the other side, so zero may stand for that.
  bool holds = isLeftKnown ? compare<Signed>(op, exact, 0) : compare<Signed>(op, 0, exact);
  return comma({other, constant(types.intType, holds, location)});
}

} // namespace krn::frontend
