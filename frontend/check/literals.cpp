// Expressions that stand for themselves: numbers, strings, vector literals and `sizeof`.
#include "frontend/lex/literals.h"

#include "frontend/check/checker.h"
#include "frontend/check/constants.h"

namespace krn::frontend {

const Expression *Checker::constant(const Type *type, ArrayRef<uint64_t> lanes, SourceLocation location) {
  auto *result = node<Constant>(type, location);
  uint64_t *kept = arena_.Allocate<uint64_t>(lanes.size());
  for (size_t lane = 0; lane < lanes.size(); ++lane)
    kept[lane] = lanes[lane] & llvm::maskTrailingOnes<uint64_t>(type->bits());
  result->lanes = kept;
  return result;
}

const Expression *Checker::constant(const Type *type, uint64_t bits, SourceLocation location) {
  return constant(type, llvm::SmallVector<uint64_t, 16>(type->lanes, bits), location);
}

const Expression *Checker::number(const Token &token) {
  if (!isFloatLiteral(token)) {
    std::optional<IntegerLiteral> literal = decodeInteger(token, sourceMap_);
    if (!literal)
      return &error_;
    if (literal->isOversized)
      return oversized(literal->value, token.location);
    return constant(types.integer(literal->isLong ? 64 : 32, Sign(!literal->isUnsigned)), literal->value,
                    token.location);
  }
  std::optional<FloatLiteral> literal = decodeFloat(token, sourceMap_);
  if (!literal)
    return &error_;
  // Where doubles are not wanted, clang still reads a double and then rounds it to a float.
  bool isSingle = literal->bits == 32 || options_.singlePrecisionConstants;
  const Type *type = literal->bits == 16 ? types.get(Scalar::Half) : isSingle ? types.get(Scalar::Float) : widestFloat_;
  return checkHalf(type, token.location) ? constant(type, floatBits(literal->value, type), token.location) : &error_;
}

const Expression *Checker::character(const Token &token) {
  std::optional<int32_t> code = decodeCharacter(token, sourceMap_);
  return code ? constant(types.intType, *code, token.location) : &error_;
}

const Expression *Checker::string(std::string_view text, SourceLocation location) {
  auto *variable = make<Variable>();
  variable->location = location;
  variable->type = {types.array(types.get(Scalar::Char), text.size() + 1), {.space = ir::Space::Constant}};
  variable->text = sourceMap_.keep(text);
  return use(variable, location);
}

const Expression *Checker::vectorLiteral(const Type *type, Expressions written, SourceLocation location) {
  llvm::SmallVector<const Expression *, 16> parts;
  size_t lanes = 0;
  for (const Expression *part : written) {
    part = value(part);
    if (part->type->isError())
      return part;
    if (part->type->isVector() ? part->type->element != type->element : !part->type->isScalar())
      return error(part->location, quote(part->type) + " cannot be a part of " + quote(type) +
                                       (part->type->isVector() ? "; use a convert_ function" : ""));
    parts.push_back(part->type->isScalar() ? convert(part, type->element) : part);
    lanes += part->type->lanes;
  }
  if (!checkHalf(type, location))
    return &error_;
  if (lanes != 1 && lanes != type->lanes)
    return error(location,
                 quote(type) + " needs " + std::to_string(type->lanes) + " components, not " + std::to_string(lanes));
  if (parts.size() == 1)
    return convert(parts.front(), type);

  llvm::SmallVector<uint64_t, 16> bits;
  for (const Expression *part : parts)
    if (const auto *known = part->ifIs<Constant>())
      bits.append(known->lanes, known->lanes + part->type->lanes);
  if (bits.size() == lanes)
    return constant(type, bits, location);
  auto *literal = node<VectorLiteral>(type, location, parts);
  literal->parts = keep<const Expression *>(parts);
  return literal;
}

const Expression *Checker::measure(Measure what, QualifiedType type, SourceLocation location) {
  if (type->isError())
    return &error_;
  if (what == Measure::Lanes) {
    if (!type->isArithmetic())
      return error(location, "'vec_step' needs a scalar or a vector, not " + quote(type.type));
    return constant(types.sizeType, type->lanes == 3 ? 4 : type->lanes, location);
  }
  if (!checkObjectType(type.type, location, what == Measure::Size ? "the operand of 'sizeof'" : "the operand"))
    return &error_;
  return constant(types.sizeType, what == Measure::Size ? type->size : type.align(), location);
}

std::optional<int64_t> Checker::integerConstant(const Expression *expression, std::string_view what) {
  expression = value(expression);
  if (const auto *known = expression->ifIs<Constant>(); known && known->type->isScalar() && known->type->isInteger())
    return known->integer();
  if (!expression->type->isError())
    error(expression->location, std::string(what) + " must be an integer constant");
  return std::nullopt;
}

} // namespace krn::frontend
