// Loads, implicit conversions, casts, and the common type of two operands.
#include "frontend/check/checker.h"
#include "frontend/check/constants.h"

namespace krn::frontend {
namespace {

using Kind = Expression::Kind;

/// The variable that an lvalue is, or is a part of.
Variable *wholeVariable(const Expression *lvalue) {
  while (true) {
    switch (lvalue->kind) {
    case Kind::VariableUse: return lvalue->as<VariableUse>().variable;
    case Kind::Member: lvalue = lvalue->as<Member>().record; break;
    case Kind::Element: lvalue = lvalue->as<Element>().array; break;
    case Kind::Swizzle: lvalue = lvalue->as<Swizzle>().vector; break;
    case Kind::Lane: lvalue = lvalue->as<Lane>().vector; break;
    default: return nullptr;
    }
  }
}

ir::Space spaceOf(const Type *pointer) { return pointer->pointeeQualifiers.space; }

std::string mixedSpaces(const Type *first, const Type *second) {
  return ": the address spaces " + quote(ir::spaceName(spaceOf(first))) + " and " +
         quote(ir::spaceName(spaceOf(second))) + " cannot be mixed";
}

/// How to get from one vector type to another.
std::string vectorAdvice(const Type *from, const Type *to) {
  if (!from->isVector() || !to->isVector())
    return {};
  if (from->lanes == to->lanes)
    return "; use convert_" + to->name;
  return from->size == to->size ? "; use as_" + to->name : "";
}

} // namespace

const Expression *Checker::value(const Expression *expression) {
  if (const auto *function = expression->ifIs<FunctionName>())
    return error(expression->location,
                 quote(function->name) + " can only be called: function pointers are not allowed in OpenCL C");
  if (expression->type->isArray())
    return address(expression, {expression->type->element, expression->qualifiers}, expression->location);
  return expression->isLvalue ? load(expression) : expression;
}

const Expression *Checker::load(const Expression *lvalue) {
  if (!checkObjectType(lvalue->type, lvalue->location, "the value") || !checkHalf(lvalue->type, lvalue->location))
    return &error_;
  if (Variable *variable = wholeVariable(lvalue)) {
    ++variable->reads;
    const Expression *known = variable->knownValue;
    const auto *bits = known ? known->ifIs<Constant>() : nullptr;
    if (known && lvalue->is(Kind::VariableUse))
      return bits ? constant(known->type, {bits->lanes, known->type->lanes}, lvalue->location) : known;
    if (const auto *part = lvalue->ifIs<Swizzle>(); part && bits)
      return foldSwizzle(*bits, *part);
  }
  if (!isInFunction() || isInStaticInitialiser_) {
    if (std::optional<char> character = literalCharacter(lvalue))
      return constant(lvalue->type, *character, lvalue->location);
    const auto *swizzled = lvalue->ifIs<Swizzle>();
    const Expression *whole = swizzled ? swizzled->vector : lvalue, *part = nullptr;
    if (auto steps = whole->type->isAggregate() ? std::nullopt : initialSteps(whole); steps && steps->size() <= 1)
      part = steps->empty()                       ? constant(whole->type, 0, lvalue->location)
             : steps->front().type == whole->type ? steps->front().value
                                                  : nullptr;
    if (part && (!swizzled || part->ifIs<Constant>()))
      return swizzled ? foldSwizzle(part->as<Constant>(), *swizzled) : part;
  }
  return unaryNode(Kind::Load, lvalue->type, lvalue, lvalue->location);
}

const Expression *Checker::convert(const Expression *operand, const Type *type) {
  const Type *from = operand->type;
  if (isOversized(operand) && type->isScalar())
    return convertOversized(operand->as<Constant>(), type);
  if (from == type || from->isError())
    return operand;
  if (from->isScalar() && type->isVector() && from != type->element)
    return convert(convert(operand, type->element), type);
  if (const auto *known = operand->ifIs<Constant>(); known && !type->isVoid()) {
    llvm::SmallVector<uint64_t, 16> lanes;
    for (unsigned lane = 0; lane < type->lanes; ++lane)
      lanes.push_back(foldConversion(known->lanes[from->isVector() ? lane : 0], from, type));
    return constant(type, lanes, operand->location);
  }
  // A comparison is a bool made into an int, which a condition would only make into a bool again.
  if (type->isBool() && operand->is(Kind::Convert) && operand->as<Unary>().operand->type->isBool())
    return operand->as<Unary>().operand;
  return unaryNode(Kind::Convert, type, operand, operand->location);
}

/// In a vector, true is -1. That holds for floats too in clang, but not for the operand of an operator.
const Expression *Checker::convertScalar(const Expression *operand, const Type *type) {
  bool spreadsTruth = operand->type->isBool() && type->isVector();
  return convert(spreadsTruth ? unary(TokenKind::Minus, operand, operand->location) : operand, type);
}

bool Checker::isNull(const Expression *expression) {
  const auto *known = expression->ifIs<Constant>();
  const Type *type = expression->type;
  return known && known->bits() == 0 &&
         (type->isPointer()
              ? type->element->isVoid() && (spaceOf(type) == ir::Space::Private || spaceOf(type) == ir::Space::Generic)
              : type->isScalar() && type->isInteger());
}

const Expression *Checker::condition(const Expression *expression) {
  expression = value(expression);
  const Type *type = expression->type;
  if (type->isScalar() || type->isPointer() || type->isError())
    return convert(expression, types.boolean);
  return error(expression->location,
               "a condition must be a scalar, not " + quote(type) + (type->isVector() ? "; use any() or all()" : ""));
}

const Expression *Checker::convertImplicitly(const Expression *operand, const Type *type, std::string_view action) {
  operand = value(operand);
  const Type *from = operand->type;
  if (type->isError())
    return &error_;
  if (from->isScalar() && type->isArithmetic())
    return convertScalar(operand, type);
  if (from == type || from->isError())
    return operand;
  if (from->isPointer() && type->isBool())
    return convert(operand, type);
  if (isNull(operand) && (type->isPointer() || type->is(Type::Kind::Event)))
    return constant(type, 0, operand->location);
  if (from->isPointer() && type->isPointer())
    return convertPointer(operand, type, action);
  if (type->is(Type::Kind::Sampler) && from->isScalar() && from->isInteger()) {
    std::optional<int64_t> flags = integerConstant(operand, "a sampler's value");
    return flags ? constant(type, *flags, operand->location) : &error_;
  }
  return error(operand->location, "cannot convert " + quote(from) + " to " + quote(type) + " " + std::string(action) +
                                      vectorAdvice(from, type));
}

const Expression *Checker::convertPointer(const Expression *operand, const Type *type, std::string_view action) {
  QualifiedType from = operand->type->pointee(), to = type->pointee();
  auto what = [&] { return quote(operand->type) + " to " + quote(type) + " " + std::string(action); };
  if (!encloses(to.qualifiers.space, from.qualifiers.space))
    return error(operand->location, "cannot convert " + what() + mixedSpaces(operand->type, type));
  bool dropsConst = from.qualifiers.isConst && !to.qualifiers.isConst && to.qualifiers.space != ir::Space::Constant;
  if (!from->isVoid() && !to->isVoid() && !areCompatible(from.type, to.type))
    sourceMap_.warning(operand->location, "converting " + what() + " mixes incompatible pointer types");
  else if (dropsConst || (from.qualifiers.isVolatile && !to.qualifiers.isVolatile))
    sourceMap_.warning(operand->location, "converting " + what() + " drops a qualifier");
  return convert(operand, type);
}

const Expression *Checker::cast(const Type *type, const Expression *operand, SourceLocation location) {
  operand = value(operand);
  const Type *from = operand->type;
  if (type->isError() || from->isError() || !checkHalf(type, location))
    return &error_;
  if (from->isScalar() && type->isArithmetic())
    return convertScalar(operand, type);
  if (isNull(operand) && (type->isPointer() || type->is(Type::Kind::Event)))
    return constant(type, 0, location);
  if (type->is(Type::Kind::Sampler))
    return convertImplicitly(operand, type, "in a cast");
  if (type->is(Type::Kind::Union) && from != type)
    return castToUnion(type, operand, location);

  bool arePointers = from->isPointer() && type->isPointer();
  if (arePointers && !overlap(spaceOf(from), spaceOf(type)))
    return error(location, "cannot cast " + quote(from) + " to " + quote(type) + mixedSpaces(from, type));
  auto isAddress = [](const Type *side) { return side->isPointer() || (side->isScalar() && side->isInteger()); };
  if (from == type || type->isVoid() || (isAddress(from) && isAddress(type)))
    return convert(operand, type);
  return error(location, "cannot cast " + quote(from) + " to " + quote(type) + vectorAdvice(from, type));
}

const Type *Checker::promoted(const Type *type) const {
  return type->isScalar() && type->scalar < Scalar::Int ? types.intType : type;
}

const Type *Checker::commonType(const Expression *left, const Expression *right, SourceLocation location) {
  if (left->type->isScalar() && right->type->isScalar())
    return types.get(std::max({left->type->scalar, right->type->scalar, Scalar::Int}));
  if (left->type == right->type)
    return left->type;
  if (left->type->isVector() && right->type->isVector()) {
    error(location, "operands have different vector types, " + quote(left->type) + " and " + quote(right->type));
    return nullptr;
  }
  const Type *vector = left->type->isVector() ? left->type : right->type;
  const Expression *scalar = left->type->isVector() ? right : left;
  // The specification refuses `v * 0.5` and `bytes + 1` as well, but code written for devices without doubles, and
  // for other compilers, is full of them.
  bool outranks = scalar->type->isFloat() == vector->isFloat()
                      ? scalar->type->bits() > vector->bits() && !scalar->ifIs<Constant>()
                      : scalar->type->isFloat();
  if (!outranks)
    return vector;
  error(location, "the scalar operand's type " + quote(scalar->type) + " has a greater rank than the components of " +
                      quote(vector));
  return nullptr;
}

const Type *Checker::commonPointer(const Expression *left, const Expression *right, SourceLocation location) {
  if (left->type->isPointer() && isNull(right))
    return left->type;
  if (right->type->isPointer() && isNull(left))
    return right->type;
  auto what = [&] { return quote(left->type) + " and " + quote(right->type); };
  bool arePointers = left->type->isPointer() && right->type->isPointer();
  if (!arePointers || !overlap(spaceOf(left->type), spaceOf(right->type))) {
    error(location,
          "operands " + what() + " have no common type" + (arePointers ? mixedSpaces(left->type, right->type) : ""));
    return nullptr;
  }
  QualifiedType first = left->type->pointee(), second = right->type->pointee();
  first.qualifiers.align = std::min(first.align(), second.align());
  if (!areCompatible(first.type, second.type)) {
    if (!first->isVoid() && !second->isVoid())
      sourceMap_.warning(location, "operands " + what() + " have incompatible pointer types");
    first.type = types.voidType;
  }
  if (second.qualifiers.space == ir::Space::Generic)
    first.qualifiers.space = ir::Space::Generic;
  second.qualifiers.hasSpace = false;
  addQualifiers(first, second.qualifiers, location);
  return types.pointer(first);
}

} // namespace krn::frontend
