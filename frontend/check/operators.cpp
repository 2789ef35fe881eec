// The arithmetic, logical, conditional and assignment operators, on scalars, vectors and pointers.
#include "frontend/check/checker.h"
#include "frontend/check/constants.h"
#include "frontend/lex/lexer.h"

namespace krn::frontend {
namespace {

using Kind = Expression::Kind;

constexpr const char *operatorSpellings[] = {"+", "-",  "*",  "/", "%", "<<", ">>", "&",  "|",
                                             "^", "==", "!=", "<", ">", "<=", ">=", "&&", "||"};

bool needsIntegers(Operator op) { return op >= Operator::Remainder && op <= Operator::Xor; }

bool isPromotedUShort(const Expression *operand) { return operand->type->scalar == Scalar::UShort; }

bool hasZeroLane(const Expression *operand) {
  const auto *known = operand->ifIs<Constant>();
  return known && llvm::is_contained(ArrayRef<uint64_t>(known->lanes, known->type->lanes), 0U);
}

} // namespace

const Expression *Checker::unary(TokenKind op, const Expression *operand, SourceLocation location) {
  operand = value(operand);
  const Type *type = operand->type;
  if (type->isError())
    return operand;
  if (op == TokenKind::Bang && type->isVector())
    return binary(Operator::Equal, operand, constant(type, 0, location), location);
  if (op == TokenKind::Bang && (type->isScalar() || type->isPointer())) {
    operand = condition(operand);
    if (const auto *known = operand->ifIs<Constant>())
      return constant(types.intType, !known->bits(), location);
    return convert(unaryNode(Kind::Not, types.boolean, operand, location), types.intType);
  }
  if (op == TokenKind::Tilde ? !type->isInteger() : !type->isArithmetic())
    return error(location, "invalid operand to " + quote(spelling(op)) + ": " + quote(type));

  if (isOversized(operand)) {
    __int128 exact = *operand->as<Constant>().exact;
    return op == TokenKind::Minus ? binary(Operator::Subtract, constant(type, 0, location), operand, location)
                                  : oversized(op == TokenKind::Tilde ? ~exact : exact, location);
  }
  type = promoted(type);
  operand = convert(operand, type);
  if (op == TokenKind::Plus)
    return operand;
  if (op == TokenKind::Tilde)
    return binary(Operator::Xor, operand, constant(type, ~uint64_t(0), location), location);
  if (type->isInteger())
    return binary(Operator::Subtract, constant(type, 0, location), operand, location);
  const auto *known = operand->ifIs<Constant>();
  if (!known)
    return unaryNode(Kind::Negate, type, operand, location);
  llvm::SmallVector<uint64_t, 16> lanes;
  for (unsigned lane = 0; lane < type->lanes; ++lane)
    lanes.push_back(known->lanes[lane] ^ uint64_t(1) << (type->bits() - 1));
  return constant(type, lanes, location);
}

Checker::Operands Checker::invalidOperands(Operator op, const Expression *left, const Expression *right,
                                           SourceLocation location) {
  error(location, "invalid operands to " + quote(operatorSpellings[unsigned(op)]) + ": " + quote(left->type) + " and " +
                      quote(right->type));
  return {};
}

Checker::Operands Checker::operandTypes(Operator op, const Expression *left, const Expression *right,
                                        SourceLocation location) {
  const Type *first = left->type, *second = right->type;
  if (first->isError() || second->isError())
    return {};
  if (first->isPointer() || second->isPointer())
    return pointerOperandTypes(op, left, right, location);
  if (needsIntegers(op) ? !first->isInteger() || !second->isInteger()
                        : !first->isArithmetic() || !second->isArithmetic())
    return invalidOperands(op, left, right, location);
  if (isShift(op)) {
    if (second->isVector() && second->lanes != first->lanes)
      return invalidOperands(op, left, right, location);
    return {promoted(first), promoted(first), promoted(first)};
  }
  const Type *common = commonType(left, right, location);
  if (!common)
    return {};
  if (common->isInteger() && (op == Operator::Divide || op == Operator::Remainder) && hasZeroLane(right))
    sourceMap_.warning(location, "division by zero");
  if (!isComparison(op))
    return {common, common, common};
  return {common, common,
          common->isVector() ? types.integer(common->bits(), Sign::Signed, common->lanes) : types.boolean};
}

Checker::Operands Checker::pointerOperandTypes(Operator op, const Expression *left, const Expression *right,
                                               SourceLocation location) {
  const Type *pointer = left->type, *offset = types.get(Scalar::Long);
  if (isComparison(op)) {
    const Type *common = commonPointer(left, right, location);
    return common ? Operands{common, common, types.boolean} : Operands{};
  }
  bool isDifference = op == Operator::Subtract && right->type->isPointer();
  bool isStep =
      (op == Operator::Add || op == Operator::Subtract) && right->type->isScalar() && right->type->isInteger();
  if (!pointer->isPointer() || (!isDifference && !isStep) ||
      (isDifference && (!areCompatible(pointer->element, right->type->element) || pointer->element->size == 0)))
    return invalidOperands(op, left, right, location);
  if (!pointer->element->isVoid() && !checkObjectType(pointer->element, location, "the pointer's target"))
    return {};
  if (isStep)
    return {pointer, offset, pointer};
  const Type *common = commonPointer(left, right, location);
  return common ? Operands{common, common, offset} : Operands{};
}

/// A denormal operand is slow on many processors, and a constant one costs nothing to flush where that is allowed.
const Expression *Checker::convertOperand(const Expression *operand, const Type *type) {
  operand = convert(operand, type);
  const auto *known = operand->ifIs<Constant>();
  if (!options_.flushDenormals || !known || !type->isFloat())
    return operand;
  llvm::SmallVector<uint64_t, 16> lanes;
  for (unsigned lane = 0; lane < type->lanes; ++lane)
    lanes.push_back(flushDenormal(known->lanes[lane], type));
  return constant(type, lanes, operand->location);
}

const Expression *Checker::binary(Operator op, const Expression *left, const Expression *right,
                                  SourceLocation location) {
  left = value(left);
  right = value(right);
  if (op == Operator::LogicalAnd || op == Operator::LogicalOr)
    return logical(op, left, right, location);
  if (const Expression *exact = isOversized(left) || isOversized(right) ? oversizedBinary(op, left, right) : nullptr)
    return exact;
  if (op == Operator::Add && right->type->isPointer() && left->type->isScalar())
    std::swap(left, right);
  Operands operands = operandTypes(op, left, right, location);
  if (!operands.result)
    return &error_;
  // The product of two ushorts overflows the int that they are promoted to, though no programmer means it to.
  bool mayWrap = !operands.left->isSigned() || operands.left->bits() < 32 ||
                 (op == Operator::Multiply && isPromotedUShort(left) && isPromotedUShort(right));
  left = convertOperand(left, operands.left);
  right = convertOperand(right, operands.right);

  const Expression *result = nullptr;
  if (left->is(Kind::Constant) && right->is(Kind::Constant))
    result = foldBinary(op, left->as<Constant>(), right->as<Constant>(), operands.result);
  if (!result) {
    auto *operation = node<Binary>(operands.result, location, right);
    setDepth(*operation, left->depth + !left->is(Kind::Binary));
    operation->arithmetic = {op, allowsContraction, mayWrap};
    operation->left = left;
    operation->right = right;
    result = operation;
  }
  return result->type->isBool() ? convert(result, types.intType) : result;
}

const Expression *Checker::foldBinary(Operator op, const Constant &left, const Constant &right, const Type *result) {
  if (left.type->isPointer() && !isComparison(op))
    return nullptr;
  llvm::SmallVector<uint64_t, 16> lanes;
  for (unsigned lane = 0; lane < result->lanes; ++lane) {
    std::optional<uint64_t> bits = foldArithmetic(op, left.type, left.lanes[lane], right.lanes[lane]);
    if (!bits)
      return nullptr;
    lanes.push_back(isComparison(op) ? 0 - *bits : *bits);
  }
  return constant(result, lanes, left.location);
}

const Expression *Checker::logical(Operator op, const Expression *left, const Expression *right,
                                   SourceLocation location) {
  bool isAnd = op == Operator::LogicalAnd;
  if (left->type->isError() || right->type->isError())
    return &error_;
  if (left->type->isVector() || right->type->isVector()) {
    const Type *common = operandTypes(op, left, right, location).result;
    if (!common)
      return &error_;
    auto isSet = [&](const Expression *operand) {
      return binary(Operator::NotEqual, convert(operand, common), constant(common, 0, location), location);
    };
    return binary(isAnd ? Operator::And : Operator::Or, isSet(left), isSet(right), location);
  }

  left = condition(left);
  right = condition(right);
  if (left->type->isError() || right->type->isError())
    return &error_;
  if (const auto *known = left->ifIs<Constant>())
    return convert(known->bits() == isAnd ? right : left, types.intType);
  auto *result = node<Logical>(types.boolean, location, right);
  bool continuesChain = left->is(Kind::Logical) && left->as<Logical>().isAnd == isAnd;
  setDepth(*result, left->depth + !continuesChain);
  result->isAnd = isAnd;
  result->left = left;
  result->right = right;
  return convert(result, types.intType);
}

const Expression *Checker::conditional(const Expression *test, const Expression *then, const Expression *otherwise,
                                       SourceLocation location) {
  test = value(test);
  then = value(then);
  otherwise = value(otherwise);
  if (!test->type->isVector())
    test = condition(test);
  if (test->type->isError() || then->type->isError() || otherwise->type->isError())
    return &error_;

  const Type *type = nullptr;
  if (test->type->isVector())
    type = laneChoiceType(test, then, otherwise, location);
  else if (then->type->isArithmetic() && otherwise->type->isArithmetic())
    type = commonType(then, otherwise, location);
  else if (then->type->isVoid() || otherwise->type->isVoid())
    type = types.voidType;
  else if (then->type->isHandle())
    error(location, "'?:' cannot choose between images or samplers");
  else
    type = then->type == otherwise->type ? then->type : commonPointer(then, otherwise, location);
  if (!type)
    return &error_;

  then = convert(then, type);
  otherwise = convert(otherwise, type);
  if (const auto *known = test->ifIs<Constant>(); known && test->type->isBool())
    return known->bits() ? then : otherwise;
  auto *result = node<Conditional>(type, location, {test, then, otherwise});
  result->condition = test;
  result->then = then;
  result->otherwise = otherwise;
  return result;
}

const Type *Checker::laneChoiceType(const Expression *test, const Expression *then, const Expression *otherwise,
                                    SourceLocation location) {
  const Type *mask = test->type, *type = nullptr;
  if (then->type->isArithmetic() && otherwise->type->isArithmetic()) {
    type = then->type == otherwise->type ? then->type : commonType(then, otherwise, location);
    if (!type)
      return nullptr;
    if (type->isScalar() && !type->isBool())
      type = types.get(type->scalar, mask->lanes);
  }
  if (type && mask->isInteger() && type->lanes == mask->lanes && type->bits() == mask->bits())
    return type;
  error(location, "a condition of type " + quote(mask) + " cannot choose between " + quote(then->type) + " and " +
                      quote(otherwise->type) + ": it must have integer components of the same number and size");
  return nullptr;
}

const Expression *Checker::assign(const Expression *target, const Expression *source, SourceLocation location) {
  if (!checkAssignable(target))
    return &error_;
  source = convertImplicitly(source, target->type, "in an assignment");
  auto *result = node<Assign>(target->type, location, {target, source});
  result->target = target;
  result->value = source;
  return result;
}

const Expression *Checker::compoundAssign(Operator op, const Expression *target, const Expression *source,
                                          SourceLocation location, Assign::Gives gives) {
  source = value(source);
  if (!checkAssignable(target))
    return &error_;
  Operands operands = operandTypes(op, target, source, location);
  const Type *type = target->type, *working = operands.result;
  if (working && working != type && !(working->isScalar() && type->isScalar()))
    working = invalidOperands(op, target, source, location).result;
  if (!working)
    return &error_;
  source = convertOperand(source, operands.right);
  auto *result = node<Assign>(type, location, {target, source});
  result->arithmetic = {op, allowsContraction, working != type || !type->isSigned() || type->bits() < 32};
  result->gives = gives;
  result->working = working;
  result->target = target;
  result->value = source;
  return result;
}

const Expression *Checker::increment(Operator op, const Expression *target, Assign::Gives gives,
                                     SourceLocation location) {
  const Type *type = target->type;
  if (!type->isError() && !type->isScalar() && !type->isPointer() && !type->isInteger())
    return error(location, "invalid operand to " + quote(op == Operator::Add ? "++" : "--") + ": " + quote(type));
  return compoundAssign(op, target, constant(types.intType, 1, location), location, gives);
}

} // namespace krn::frontend
