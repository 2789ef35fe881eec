// Making, laying out and naming types.
#include "frontend/check/types.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace krn::frontend {
namespace {

using Kind = Type::Kind;

constexpr std::pair<const char *, ir::Type> scalars[scalarCount] = {
    {"bool", ir::Bool},  {"char", ir::I8},  {"uchar", ir::I8},  {"short", ir::I16},
    {"ushort", ir::I16}, {"int", ir::I32},  {"uint", ir::I32},  {"long", ir::I64},
    {"ulong", ir::I64},  {"half", ir::F16}, {"float", ir::F32}, {"double", ir::F64}};
constexpr const char *imageNames[] = {"image1d_t", "image1d_array_t", "image1d_buffer_t",
                                      "image2d_t", "image2d_array_t", "image3d_t"};
constexpr uint64_t unknownLength = uint64_t(1) << 63;

/// What pointer types differ by, alignment aside.
unsigned meaning(Qualifiers qualifiers) {
  return unsigned(qualifiers.space) << 2 | qualifiers.isConst << 1 | qualifiers.isVolatile;
}

std::string words(Qualifiers qualifiers) {
  std::string text = qualifiers.isConst ? "const " : "";
  if (qualifiers.isVolatile)
    text += "volatile ";
  if (qualifiers.space != ir::Space::Private)
    text.append(ir::spaceName(qualifiers.space)).append(" ");
  return text;
}

} // namespace

std::string QualifiedType::str() const {
  std::string declarator;
  QualifiedType inner = *this;
  while (inner->isPointer() || inner->isArray()) {
    if (inner->isPointer()) {
      declarator.insert(0, "*" + words(inner.qualifiers));
      inner = inner->pointee();
      continue;
    }
    if (declarator.starts_with('*'))
      declarator.insert(0, "(").append(")");
    declarator.append("[").append(inner->isComplete ? std::to_string(inner->length) : "").append("]");
    inner.type = inner->element;
  }
  std::string text = words(inner.qualifiers);
  if (inner->isRecord())
    text += inner->is(Kind::Union) ? "union " : "struct ";
  if (inner->is(Kind::Image))
    text.append(ir::accessName(inner->ir.imageAccess())).append(" ");
  text += inner->name.empty() ? "(unnamed)" : inner->name;
  if (declarator.ends_with(' '))
    declarator.pop_back();
  return text + (declarator.empty() || declarator.starts_with('[') ? "" : " ") + declarator;
}

Types::Types() {
  for (unsigned index = 0; index < scalarCount; ++index) {
    auto [name, irType] = scalars[index];
    unsigned size = irType.isBool() ? 1 : irType.size();
    Type *scalar = add({.kind = Kind::Scalar, .scalar = Scalar(index), .align = size, .size = size, .ir = irType});
    scalar->suitsHost = !irType.isBool();
    scalar->name = name;
    scalar->element = arithmetic_[index][1] = scalar;
    if (irType.isBool())
      continue;
    for (unsigned lanes : vectorLengths) {
      Type *vector = add(*scalar);
      vector->kind = Kind::Vector;
      vector->lanes = lanes;
      vector->ir = irType.withLanes(lanes);
      vector->size = vector->align = vector->ir.size();
      vector->name += std::to_string(lanes);
      arithmetic_[index][lanes] = vector;
    }
  }
  for (unsigned shape = 0; shape < std::size(imageNames); ++shape)
    for (ir::ImageAccess access : ir::allAccesses)
      images_.push_back(addOpaque(Kind::Image, ir::Type::image(ir::ImageShape(shape), access), imageNames[shape]));
  error = add({.kind = Kind::Error, .size = 1, .name = "<error>"});
  voidType = add({.kind = Kind::Void, .isComplete = false, .size = 1, .name = "void"});
  boolean = get(Scalar::Bool);
  intType = get(Scalar::Int);
  sizeType = get(Scalar::ULong);
  sampler = addOpaque(Kind::Sampler, ir::Type::sampler(), "sampler_t");
  // A copy has ended by the time that anyone waits for it, so its event need say nothing.
  event = addOpaque(Kind::Event, ir::I64, "event_t");
}

const Type *Types::addOpaque(Kind kind, ir::Type ir, std::string name) {
  return add({.kind = kind, .suitsHost = false, .align = 8, .size = 8, .ir = ir, .name = std::move(name)});
}

const Type *Types::integer(unsigned bits, Sign sign, unsigned lanes) const {
  return get(Scalar(unsigned(Scalar::Char) + 2 * llvm::Log2_32(bits / 8) + (sign == Sign::Unsigned)), lanes);
}

const Type *Types::image(ir::ImageShape shape, ir::ImageAccess access) const {
  return images_[unsigned(shape) * std::size(ir::allAccesses) + unsigned(access)];
}

const Type *Types::pointer(QualifiedType pointee) {
  if (pointee->isError())
    return error;
  Qualifiers qualifiers = pointee.qualifiers;
  const Type *&known = pointers_[{pointee.type, meaning(qualifiers) << 16 | qualifiers.align}];
  if (!known)
    known = add({.kind = Kind::Pointer,
                 .suitsHost = false,
                 .depth = pointee->depth + 1,
                 .align = 8,
                 .size = 8,
                 .ir = ir::Type::pointer(qualifiers.space),
                 .element = pointee.type,
                 .pointeeQualifiers = qualifiers});
  return known;
}

const Type *Types::plainPointer(QualifiedType pointee) {
  if (!pointee.qualifiers.hasSpace)
    pointee.qualifiers.space = plainSpace;
  return pointer(pointee);
}

const Type *Types::array(const Type *element, uint64_t length) {
  const Type *&known = arrays_[{element, length}];
  bool isComplete = length != unknownLength;
  if (!known)
    known = add({.kind = Kind::Array,
                 .isComplete = isComplete,
                 .suitsHost = element->suitsHost,
                 .hasConstField = element->hasConstField,
                 .depth = element->depth + 1,
                 .align = element->align,
                 .size = isComplete ? element->size * length : 0,
                 .ir = element->inMemory(),
                 .element = element,
                 .length = isComplete ? length : 0});
  return known;
}

const Type *Types::unsizedArray(const Type *element) { return array(element, unknownLength); }

Type *Types::record(Kind kind, std::string_view name) {
  return add({.kind = kind, .isComplete = false, .name = std::string(name)});
}

void Types::layOut(Type &record, unsigned minimumAlign) {
  record.align = std::max(minimumAlign, 1U);
  if (!record.fields.empty())
    record.ir = record.fields.front().type->inMemory();
  for (Field &field : record.fields) {
    field.offset = record.is(Kind::Union) ? 0 : llvm::alignTo(record.size, field.align);
    record.size = std::max(record.size, field.offset + field.type->size);
    record.align = std::max(record.align, field.align);
    record.depth = std::max(record.depth, field.type->depth + 1);
    record.suitsHost &= field.type->suitsHost;
    record.hasConstField |= field.type.qualifiers.isConst || field.type->hasConstField;
    if (field.type->inMemory() != record.ir)
      record.ir = ir::Void;
  }
  record.size = llvm::alignTo(record.size, record.align);
  record.isComplete = true;
}

bool areCompatible(const Type *first, const Type *second) {
  for (; first != second; first = first->element, second = second->element) {
    if (first->isError() || second->isError())
      return true;
    bool arePointers = first->isPointer() && second->isPointer() &&
                       meaning(first->pointeeQualifiers) == meaning(second->pointeeQualifiers);
    bool areArrays = first->isArray() && second->isArray() &&
                     (first->length == second->length || !first->isComplete || !second->isComplete);
    if (!arePointers && !areArrays)
      return false;
  }
  return true;
}

} // namespace krn::frontend
