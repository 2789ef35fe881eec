// The expressions of GNU C and clang that are other expressions in disguise.
#include "frontend/check/checker.h"

namespace krn::frontend {

const Expression *Checker::evaluateOnce(const Expression *operand, llvm::SmallVectorImpl<const Statement *> &effects) {
  operand = value(operand);
  const Type *type = operand->type;
  if (operand->ifIs<Constant>() || !isInFunction() || !(type->isArithmetic() || type->isPointer()))
    return operand;
  auto *variable = make<Variable>();
  *variable = {.location = operand->location, .type = {type}, .align = type->align};
  variable->index = body_.function->variableCount++;
  const InitialiserSyntax initialiser{.location = operand->location, .value = operand};
  effects.push_back(completeVariable(variable, &initialiser));
  return value(use(variable, operand->location));
}

const Expression *Checker::after(Statements effects, const Expression *result) {
  if (effects.empty() || result->type->isError())
    return result;
  auto *sequence = node<Sequence>(result->type, result->location, result);
  for (const Statement *effect : effects)
    setDepth(*sequence, effect->as<Declare>().variable->initialiser.front().value->depth + 2);
  sequence->effects = compound(effects, result->location);
  sequence->result = result;
  return sequence;
}

const Expression *Checker::shortConditional(const Expression *test, const Expression *otherwise,
                                            SourceLocation location) {
  llvm::SmallVector<const Statement *, 1> effects;
  test = evaluateOnce(test, effects);
  return after(effects, conditional(test, test, otherwise, location));
}

const Expression *Checker::shuffleVector(Expressions arguments, SourceLocation location) {
  if (const Type *mask = arguments.size() == 2 ? arguments[1]->type : types.error;
      mask->isVector() && mask->isInteger()) {
    auto *callee = node<FunctionName>(types.voidType, location);
    callee->name = sourceMap_.intern("shuffle");
    const Type *indices =
        types.integer(arguments[0]->type->isVector() ? arguments[0]->type->bits() : 32, Sign::Unsigned, mask->lanes);
    return resolve(*callee, nullptr,
                   {value(arguments[0]), callConversion("convert_", indices, arguments[1], location)});
  }
  if (arguments.size() < 3 || !arguments[0]->type->isVector() || arguments[0]->type != arguments[1]->type)
    return error(location, "'__builtin_shufflevector' takes two vectors of one type, and then indices");
  const Type *type = arguments[0]->type;
  size_t count = arguments.size() - 2;
  if (!llvm::is_contained(vectorLengths, count))
    return error(location, "a vector has 2, 3, 4, 8 or 16 components");
  llvm::SmallVector<const Statement *, 2> effects;
  const Expression *sources[] = {evaluateOnce(arguments[0], effects), evaluateOnce(arguments[1], effects)};
  llvm::SmallVector<const Expression *, 16> lanes;
  for (const Expression *written : arguments.drop_front(2)) {
    int64_t index = integerConstant(written, "a shuffle's index").value_or(0);
    if (index < -1 || index >= 2 * type->lanes)
      return error(written->location, "index " + std::to_string(index) + " is outside the two vectors");
    index = std::max<int64_t>(index, 0); // -1 asks for any value
    lanes.push_back(
        subscript(sources[index / type->lanes], constant(types.intType, index % type->lanes, {}), location));
  }
  return after(effects, vectorLiteral(types.get(type->scalar, count), lanes, location));
}

const Expression *Checker::callConversion(std::string_view prefix, const Type *type, const Expression *operand,
                                          SourceLocation location) {
  operand = value(operand);
  if (type->isError() || operand->type->isError())
    return &error_;
  if (!type->isArithmetic() || type->isBool())
    return error(location, "expected a scalar or a vector type, not " + quote(type));
  auto *callee = node<FunctionName>(types.voidType, location);
  callee->name = sourceMap_.intern(std::string(prefix) + type->name);
  return resolve(*callee, nullptr, operand);
}

const Expression *Checker::castToUnion(const Type *type, const Expression *operand, SourceLocation location) {
  for (const Field &field : type->fields)
    if (field.name && areCompatible(field.type.type, operand->type)) {
      InitialiserSyntax member{location, {{location, field.name, nullptr}}, operand, {}};
      const Expression *literal = compoundLiteral({type}, {.location = location, .items = {member}});
      return isInStaticInitialiser_ ? literal : value(literal);
    }
  return error(location, quote(type) + " has no member of the type " + quote(operand->type));
}

} // namespace krn::frontend
