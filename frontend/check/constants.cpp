// Floating-point folding goes through APFloat, so that the host's rounding mode and denormal flags play no part.
#include "frontend/check/constants.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>

namespace krn::frontend {
namespace {

using llvm::APFloat;
constexpr auto toNearest = APFloat::rmNearestTiesToEven;

const llvm::fltSemantics &semantics(const Type *type) {
  return type->bits() == 16 ? APFloat::IEEEhalf() : type->bits() == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

APFloat asFloat(uint64_t bits, const Type *type) { return {semantics(type), llvm::APInt(type->bits(), bits)}; }
uint64_t bitsOf(const APFloat &value) { return value.bitcastToAPInt().getZExtValue(); }
uint64_t cut(uint64_t bits, const Type *type) { return bits & llvm::maskTrailingOnes<uint64_t>(type->bits()); }

int64_t extend(uint64_t bits, const Type *type) {
  return type->isSigned() ? llvm::SignExtend64(bits, type->bits()) : int64_t(bits);
}

uint64_t rounded(APFloat value, const Type *type) {
  bool losesInformation = false;
  value.convert(semantics(type), toNearest, &losesInformation);
  return bitsOf(value);
}

uint64_t foldFloats(Operator op, const APFloat &left, const APFloat &right) {
  switch (op) {
  case Operator::Add: return bitsOf(left + right);
  case Operator::Subtract: return bitsOf(left - right);
  case Operator::Multiply: return bitsOf(left * right);
  case Operator::Divide: return bitsOf(left / right);
  default: return compare(op, left, right);
  }
}

uint64_t divide(Operator op, const Type *type, uint64_t left, uint64_t right) {
  bool wantsQuotient = op == Operator::Divide;
  if (!type->isSigned())
    return wantsQuotient ? left / right : left % right;
  int64_t dividend = extend(left, type), divisor = extend(right, type);
  if (divisor == -1) // the host would trap on the lowest long
    return wantsQuotient ? 0 - left : 0;
  return wantsQuotient ? dividend / divisor : dividend % divisor;
}

uint64_t foldIntegers(Operator op, const Type *type, uint64_t left, uint64_t right) {
  unsigned count = right & (type->bits() - 1);
  switch (op) {
  case Operator::Add: return left + right;
  case Operator::Subtract: return left - right;
  case Operator::Multiply: return left * right;
  case Operator::Divide:
  case Operator::Remainder: return divide(op, type, left, right);
  case Operator::ShiftLeft: return left << count;
  case Operator::ShiftRight: return type->isSigned() ? uint64_t(extend(left, type) >> count) : left >> count;
  case Operator::And: return left & right;
  case Operator::Or: return left | right;
  case Operator::Xor: return left ^ right;
  default: return type->isSigned() ? compare(op, extend(left, type), extend(right, type)) : compare(op, left, right);
  }
}

std::optional<StaticAddress> advanced(std::optional<StaticAddress> address, uint64_t bytes) {
  if (address)
    address->offset = int64_t(uint64_t(address->offset) + bytes);
  return address;
}

std::optional<StaticAddress> addressOfLvalue(const Expression *lvalue) {
  if (const auto *use = lvalue->ifIs<VariableUse>(); use && !use->variable->isPrivate() && !use->variable->isLocal())
    return StaticAddress{use->variable, 0};
  if (const auto *member = lvalue->ifIs<Member>())
    return advanced(addressOfLvalue(member->record), member->offset);
  if (const auto *element = lvalue->ifIs<Element>(); element && element->index->ifIs<Constant>())
    return advanced(addressOfLvalue(element->array), element->index->as<Constant>().bits() * lvalue->type->size);
  if (lvalue->is(Expression::Kind::Dereference))
    return staticAddress(lvalue->as<Unary>().operand);
  return std::nullopt;
}

} // namespace

int64_t Constant::integer(unsigned lane) const { return extend(lanes[lane], type); }

uint64_t floatBits(double value, const Type *type) { return rounded(APFloat(value), type); }

uint64_t floatBits(const llvm::APInt &value, Sign sign, const Type *type) {
  APFloat result(semantics(type));
  result.convertFromAPInt(value, sign == Sign::Signed, toNearest);
  return bitsOf(result);
}

uint64_t flushDenormal(uint64_t bits, const Type *type) {
  APFloat value = asFloat(bits, type);
  return value.isDenormal() && type->bits() != 16 ? bitsOf(APFloat::getZero(semantics(type), value.isNegative()))
                                                  : bits;
}

uint64_t foldConversion(uint64_t bits, const Type *from, const Type *to) {
  if (to->isBool())
    return from->isFloat() ? !asFloat(bits, from).isZero() : bits != 0;
  if (from->isFloat() && to->isFloat())
    return rounded(asFloat(bits, from), to);
  if (from->isFloat()) {
    llvm::APSInt result(to->bits(), !to->isSigned());
    bool isExact = false;
    asFloat(bits, from).convertToInteger(result, APFloat::rmTowardZero, &isExact);
    return result.getZExtValue();
  }
  if (!to->isFloat())
    return cut(extend(bits, from), to);
  return floatBits(llvm::APInt(from->bits(), bits), from->sign(), to);
}

std::optional<uint64_t> foldArithmetic(Operator op, const Type *type, uint64_t left, uint64_t right) {
  if (type->isFloat())
    return foldFloats(op, asFloat(left, type), asFloat(right, type));
  if (right == 0 && (op == Operator::Divide || op == Operator::Remainder))
    return std::nullopt;
  return cut(foldIntegers(op, type, left, right), type);
}

std::optional<StaticAddress> staticAddress(const Expression *pointer) {
  uint64_t bytes = 0;
  while (pointer->type->isPointer()) {
    if (const auto *constant = pointer->ifIs<Constant>())
      return advanced(StaticAddress{nullptr, int64_t(constant->bits())}, bytes);
    if (pointer->is(Expression::Kind::AddressOf))
      return advanced(addressOfLvalue(pointer->as<Unary>().operand), bytes);
    if (const auto *sum = pointer->ifIs<Binary>(); sum && sum->right->ifIs<Constant>()) {
      uint64_t distance = sum->right->as<Constant>().bits() * pointer->type->element->size;
      bytes += sum->arithmetic.op == Operator::Add ? distance : 0 - distance;
      pointer = sum->left;
    } else if (pointer->is(Expression::Kind::Convert)) {
      pointer = pointer->as<Unary>().operand;
    } else {
      break;
    }
  }
  return std::nullopt;
}

std::optional<char> literalCharacter(const Expression *lvalue) {
  std::optional<StaticAddress> address =
      lvalue->type->ir == ir::I8 && lvalue->type->isScalar() ? addressOfLvalue(lvalue) : std::nullopt;
  if (!address || !address->base || !address->base->text || uint64_t(address->offset) > address->base->text->size())
    return std::nullopt;
  return uint64_t(address->offset) < address->base->text->size() ? (*address->base->text)[address->offset] : '\0';
}

std::optional<std::vector<Initial>> initialSteps(const Expression *lvalue) {
  std::optional<StaticAddress> address = addressOfLvalue(lvalue);
  const Variable *whole = address ? address->base : nullptr;
  if (!whole || !whole->hasInitialiser || whole->type.qualifiers.isVolatile ||
      !(whole->type.qualifiers.isConst || whole->type.qualifiers.space == ir::Space::Constant))
    return std::nullopt;
  uint64_t start = address->offset, end = start + lvalue->type->size;
  if (start > end || end > whole->type->size)
    return std::nullopt;
  std::vector<Initial> steps;
  for (Initial step : whole->initialiser) {
    uint64_t stepEnd = step.offset + step.type->size;
    bool covers = step.offset <= start && stepEnd >= end;
    if (covers)
      steps.clear();
    if (step.offset >= end || stepEnd <= start || (covers && !step.value))
      continue;
    if (step.offset < start || stepEnd > end)
      return std::nullopt;
    steps.push_back({step.offset - start, step.type, step.value});
  }
  return steps;
}

} // namespace krn::frontend
