// Expressions that name an object or a part of one: `*`, `&`, subscripts, members and swizzles.
#include "frontend/check/checker.h"
#include "frontend/check/constants.h"

#include <llvm/ADT/StringExtras.h>

namespace krn::frontend {
namespace {

using Kind = Expression::Kind;

/// Records how well a part of an object is aligned, if that is worse than its type would have it.
void limitAlignment(Expression &part, uint64_t align) { part.qualifiers.align = align < part.type->align ? align : 0; }

/// The lanes that a swizzle names, or none if it is not one.
llvm::SmallVector<unsigned, 16> namedLanes(std::string_view name, unsigned count) {
  llvm::SmallVector<unsigned, 16> lanes;
  if (name == "lo" || name == "hi" || name == "even" || name == "odd") {
    unsigned half = (count + 1) / 2;
    for (unsigned lane = 0; lane < half; ++lane)
      lanes.push_back(name == "lo" ? lane : name == "hi" ? half + lane : 2 * lane + (name == "odd"));
    return lanes;
  }
  bool isNumeric = name.front() == 's' || name.front() == 'S';
  std::string_view letters = std::string_view("rgba").find(name.front()) < 4 ? "rgba" : "xyzw";
  for (char letter : name.substr(isNumeric)) {
    size_t lane = isNumeric ? llvm::hexDigitValue(letter) : letters.find(letter);
    if (lane >= count)
      return {};
    lanes.push_back(lane);
  }
  return lanes;
}

bool repeatsLanes(const Swizzle &swizzle) {
  unsigned seen = 0;
  for (unsigned lane : swizzle.named()) {
    if (seen >> lane & 1)
      return true;
    seen |= 1U << lane;
  }
  return false;
}

} // namespace

const Expression *Checker::dereference(const Expression *pointer, SourceLocation location) {
  pointer = value(pointer);
  if (pointer->type->isError())
    return pointer;
  if (!pointer->type->isPointer())
    return error(location, "cannot dereference " + quote(pointer->type) + ", which is not a pointer");
  Unary *result = unaryNode(Kind::Dereference, pointer->type->element, pointer, location);
  result->isLvalue = true;
  result->qualifiers = pointer->type->pointeeQualifiers;
  return result;
}

const Expression *Checker::address(const Expression *lvalue, QualifiedType pointee, SourceLocation location) {
  const Expression *result = unaryNode(Kind::AddressOf, types.pointer(pointee), lvalue, location);
  // This is how `offsetof` is often written.
  if (std::optional<StaticAddress> known = staticAddress(result); known && !known->base)
    return constant(result->type, known->offset, location);
  return result;
}

const Expression *Checker::addressOf(const Expression *operand, SourceLocation location) {
  if (operand->type->isError() || operand->is(Kind::FunctionName))
    return value(operand);
  if (operand->is(Kind::Swizzle) || operand->is(Kind::Lane))
    return error(location, "cannot take the address of a vector's component");
  if (!operand->isLvalue)
    return error(location, "cannot take the address of a temporary value of type " + quote(operand->type));
  if (operand->type->isHandle())
    return error(location, "cannot take the address of an image or a sampler");
  return address(operand, operand->qualifiedType(), location);
}

const Expression *Checker::subscript(const Expression *base, const Expression *index, SourceLocation location) {
  if (base->type->isScalar() && (index->type->isPointer() || index->type->isArray()))
    std::swap(base, index);
  index = value(index);
  if (base->type->isError() || index->type->isError())
    return &error_;
  if (!base->type->isArray() && !base->type->isPointer() && !base->type->isVector())
    return error(location, "cannot subscript " + quote(base->type) + ", which is not an array, a pointer or a vector");
  if (!index->type->isScalar() || !index->type->isInteger())
    return error(index->location, "a subscript must be an integer, not " + quote(index->type));
  if (base->type->isPointer())
    return dereference(binary(Operator::Add, base, index, location), location);

  if (base->type->isVector()) {
    if (const auto *known = index->ifIs<Constant>()) {
      if (uint64_t(known->integer()) >= base->type->lanes)
        return error(index->location, "index " + std::to_string(known->integer()) + " is outside " + quote(base->type));
      return swizzle(base, std::string{'s', llvm::hexdigit(known->bits())}, location);
    }
    index = convert(index, types.intType);
    if (const auto *part = base->ifIs<Swizzle>()) { // The index chooses among the lanes that the swizzle names.
      llvm::SmallVector<uint64_t, 16> named(part->named().begin(), part->named().end());
      index = subscript(constant(types.get(Scalar::Int, named.size()), named, location), index, location);
      base = part->vector;
    }
    auto *lane = node<Lane>(base->type->element, location, {base, index});
    lane->vector = base;
    lane->index = index;
    lane->isLvalue = base->isLvalue;
    lane->qualifiers = base->qualifiers;
    return base->type->isError() ? base : lane;
  }

  index = convert(index, types.get(Scalar::Long));
  auto *element = node<Element>(base->type->element, location, {base, index});
  element->array = base;
  element->index = index;
  element->isLvalue = true;
  element->qualifiers = base->qualifiers;
  limitAlignment(*element, base->qualifiedType().align());
  return element;
}

const Expression *Checker::member(const Expression *base, const Identifier *name, SourceLocation location) {
  if (base->type->isError())
    return base;
  if (base->type->isVector())
    return swizzle(base, name->text, location);
  if (!base->type->isRecord())
    return error(location,
                 quote(base->type) + " has no members" + (base->type->isPointer() ? "; did you mean '->'?" : ""));
  const Field *field = findField(base->type, name, location);
  if (!field || field->type->isError())
    return &error_;
  auto *part = node<Member>(field->type.type, location, base);
  part->record = base;
  part->offset = field->offset;
  part->isLvalue = base->isLvalue;
  part->qualifiers = base->qualifiers;
  part->qualifiers.isConst |= field->type.qualifiers.isConst;
  part->qualifiers.isVolatile |= field->type.qualifiers.isVolatile;
  limitAlignment(*part, llvm::MinAlign(base->qualifiedType().align(), field->offset));
  return field->name ? part : member(part, name, location);
}

const Expression *Checker::swizzle(const Expression *vector, std::string_view name, SourceLocation location) {
  llvm::SmallVector<unsigned, 16> lanes = namedLanes(name, vector->type->lanes);
  if (lanes.empty())
    return error(location, quote(vector->type) + " has no component " + quote(name));
  if (lanes.size() != 1 && !llvm::is_contained(vectorLengths, lanes.size()))
    return error(location, "a swizzle must have 1, 2, 3, 4, 8 or 16 components, not " + std::to_string(lanes.size()));
  if (const auto *inner = vector->ifIs<Swizzle>()) {
    for (unsigned &lane : lanes)
      lane = lane < inner->type->lanes ? inner->lanes[lane] : Swizzle::noLane;
    vector = inner->vector;
  }
  auto *result = node<Swizzle>(types.get(vector->type->scalar, lanes.size()), location, vector);
  result->vector = vector;
  llvm::copy(lanes, result->lanes.begin());
  result->isLvalue = vector->isLvalue;
  result->qualifiers = vector->qualifiers;
  return vector->is(Kind::Constant) ? foldSwizzle(vector->as<Constant>(), *result) : result;
}

const Expression *Checker::foldSwizzle(const Constant &vector, const Swizzle &swizzle) {
  llvm::SmallVector<uint64_t, 16> bits;
  for (unsigned lane : swizzle.named())
    bits.push_back(lane < vector.type->lanes ? vector.lanes[lane] : 0);
  return constant(swizzle.type, bits, swizzle.location);
}

bool Checker::checkAssignable(const Expression *target) {
  if (target->type->isError())
    return false;
  std::string problem;
  if (!target->isLvalue)
    problem = "a value that is not an lvalue";
  else if (target->type->isArray())
    problem = "a whole array";
  else if (target->qualifiers.space == ir::Space::Constant)
    problem = "memory in the 'constant' address space";
  else if (const auto *use = target->ifIs<VariableUse>(); use && use->variable->name && target->qualifiers.isConst)
    problem = quote(use->variable->name) + ", which is 'const'";
  else if (target->qualifiers.isConst)
    problem = "a 'const' object";
  else if (target->type->hasConstField)
    problem = quote(target->type) + ", which has a 'const' member";
  else if (target->type->isHandle())
    problem = "an image or a sampler";
  else if (target->is(Kind::Swizzle) && repeatsLanes(target->as<Swizzle>()))
    problem = "a swizzle that repeats a component";
  else
    return checkObjectType(target->type, target->location, "the target") && checkHalf(target->type, target->location);
  error(target->location, "cannot write to " + problem);
  return false;
}

} // namespace krn::frontend
