// Turns a builtin's signature into overloads with concrete types. Where a parameter takes any address space or any
// image, the argument decides which, so a call has a dozen candidates and not thousands.
#include "frontend/check/builtins.h"

#include <bit>

namespace krn::frontend {
namespace {

using ir::ImageAccess;
using ir::ImageShape;
using ir::Space;

bool isImageArray(ImageShape shape) { return shape == ImageShape::LineArray || shape == ImageShape::PlaneArray; }

unsigned dimensions(ImageShape shape) { return shape == ImageShape::Volume ? 3 : shape >= ImageShape::Plane ? 2 : 1; }

/// The types that the letters of one row stand for in one call.
class Letters {
public:
  Letters(const Builtin &row, ArrayRef<const Expression *> arguments, Types &types)
      : row_(row), arguments_(arguments), types_(types) {}

  /// `position` is the argument's, and 0 for the result. `spread` is the type of `t`: T, or its scalar.
  const Type *type(char letter, size_t position, const Type *generic, const Type *spread) {
    const Type *argument = position < arguments_.size() ? arguments_[position]->type : types_.voidType;
    unsigned lanes = generic->lanes, bits = generic->bits();
    switch (letter) {
    case 'T': return generic;
    case 't': return spread;
    case 'S': return generic->element;
    case 'N': return types_.get(Scalar::Int, lanes);
    case 'n': return types_.get(Scalar::Int, spread->lanes);
    case 'U':
    case 'u': return types_.integer(bits, Sign::Unsigned, lanes);
    case 'I': return types_.integer(bits, Sign::Signed, lanes);
    case 'R': return lanes == 1 ? types_.intType : types_.integer(bits, Sign::Signed, lanes);
    case 'W': return types_.integer(2 * bits, generic->sign(), lanes);
    case 'X': return types_.get(generic->scalar, maskLanes());
    case 'Y': return types_.integer(bits, Sign::Unsigned, maskLanes());
    case 'v': return types_.voidType;
    case 'i': return types_.intType;
    case 'j':
    case 'k':
    case 'M':
    case 'Z': return types_.get(Scalar::UInt);
    case 'b': return types_.boolean;
    case 'B': return types_.get(Scalar::UInt, 4);
    case 'l': return types_.get(Scalar::Long);
    case '=': return argument->isScalar() ? argument : types_.intType;
    case 'z': return types_.sizeType;
    case 's': return types_.sampler;
    case 'e': return types_.event;
    case 'o': return row_.other;
    case 'O': return argument->isArithmetic() && argument->size == row_.other->size ? argument : row_.other;
    case 'c': return types_.get(Scalar::Int, coordinateLanes());
    case 'x': return types_.get(Scalar::Float, coordinateLanes());
    case 'y': return types_.get(Scalar::Int, shape() == ImageShape::Volume ? 4 : 2);
    case 'm':
    case 'r':
    case 'w':
    case 'a':
    case '2':
    case '3': return image(letter, argument);
    default: return pointer(letter, argument, generic);
    }
  }

  ImageShape shape() const {
    bool hasImage = !arguments_.empty() && arguments_[0]->type->ir.isImage();
    return hasImage ? arguments_[0]->type->ir.imageShape() : ImageShape::Plane;
  }

private:
  ImageShape accessedShape() const { return ir::info(row_.op).has(ir::SeesSubGroup) ? ImageShape::Plane : shape(); }

  unsigned maskLanes() const {
    unsigned lanes = arguments_.empty() ? 1 : arguments_.back()->type->lanes;
    return lanes == 1 || lanes == 3 ? 4 : lanes;
  }

  unsigned coordinateLanes() const { return std::bit_ceil(dimensions(shape()) + isImageArray(shape())); }

  const Type *image(char letter, const Type *argument) const {
    ImageAccess access = argument->ir.isImage() ? argument->ir.imageAccess() : ImageAccess::Read;
    bool mayDoBoth = access == ImageAccess::ReadWrite && row_.op != ir::Op::ImageSample;
    switch (letter) {
    case 'r': return types_.image(accessedShape(), mayDoBoth ? access : ImageAccess::Read);
    case 'w': return types_.image(accessedShape(), mayDoBoth ? access : ImageAccess::Write);
    case 'a': return types_.image(isImageArray(shape()) ? shape() : ImageShape::PlaneArray, access);
    case '2': return types_.image(dimensions(shape()) >= 2 ? shape() : ImageShape::Plane, access);
    case '3': return types_.image(ImageShape::Volume, access);
    default: return types_.image(shape(), access);
    }
  }

  const Type *pointer(char letter, const Type *argument, const Type *generic) {
    Space given = argument->isPointer() ? argument->pointeeQualifiers.space : Space::Global;
    Qualifiers readable{.isConst = true, .space = given};
    Qualifiers writable{.space = given == Space::Constant ? Space::Global : given};
    switch (letter) {
    case 'P': return types_.pointer({generic, writable});
    case 'Q': return types_.pointer({types_.get(Scalar::Int, generic->lanes), writable});
    case 'C': return types_.pointer({generic->element, readable});
    case 'D': return types_.pointer({generic->element, writable});
    case 'H': return types_.pointer({types_.get(Scalar::Half), readable});
    case 'h': return types_.pointer({types_.get(Scalar::Half), writable});
    case 'V': return types_.pointer({generic, readable});
    case 'p':
      return types_.pointer(
          {types_.voidType, row_.form == Builtin::Form::FirstArgument ? Qualifiers{.space = given} : writable});
    case 'q': return types_.pointer({types_.voidType, readable});
    case '<':
    case '>': {
      QualifiedType pointee = argument->isPointer() ? argument->pointee() : QualifiedType{types_.voidType};
      pointee.qualifiers.space = letter == '<' ? Space::Generic : Space(*row_.immediate);
      return types_.pointer(pointee);
    }
    case 'A': {
      // No atomic works on private memory, but one may be given a generic pointer to it.
      Space space = given == Space::Private ? types_.plainSpace : writable.space;
      return types_.pointer({generic, {.isVolatile = true, .space = space == Space::Private ? Space::Global : space}});
    }
    case 'L':
    case 'K': return types_.pointer({generic, {.isConst = letter == 'K', .space = Space::Local}});
    case 'G':
    case 'J': return types_.pointer({generic, {.isConst = letter == 'J', .space = Space::Global}});
    default: return types_.pointer({types_.event, {.space = given == Space::Generic ? given : Space::Private}});
    }
  }

  const Builtin &row_;
  ArrayRef<const Expression *> arguments_;
  Types &types_;
};

/// The lanes of the first vector among the arguments or their pointees, if the row allows them; else its fewest.
unsigned genericLanes(const Builtin &row, ArrayRef<const Expression *> arguments) {
  for (const Expression *argument : arguments) {
    const Type *type = argument->type->isPointer() ? argument->type->element : argument->type;
    if (type->isVector() && row.lanes >> type->lanes & 1)
      return type->lanes;
  }
  return std::countr_zero(row.lanes);
}

} // namespace

void addOverloads(const Builtin &builtin, ArrayRef<const Expression *> arguments, unsigned unusable, Types &types,
                  llvm::SmallVectorImpl<Overload> &overloads) {
  Letters letters(builtin, arguments, types);
  if (builtin.op == ir::Op::ImageSample && letters.shape() == ImageShape::LineBuffer)
    return;
  std::string_view parameters = builtin.signature.substr(2);
  unsigned lanes = genericLanes(builtin, arguments);
  bool hasScalarVariant = lanes > 1 && parameters.find_first_of("tn") != std::string_view::npos;
  for (unsigned scalar = 0; scalar < scalarCount; ++scalar) {
    if (!((builtin.scalars & ~unusable) >> scalar & 1))
      continue;
    const Type *generic = types.get(Scalar(scalar), lanes);
    const Type *spreads[] = {generic, generic->element};
    for (const Type *spread : ArrayRef<const Type *>(spreads, 1 + hasScalarVariant)) {
      Overload &overload = overloads.emplace_back();
      overload.builtin = &builtin;
      overload.generic = generic;
      overload.result = letters.type(builtin.signature[0], 0, generic, generic);
      for (size_t position = 0; position < parameters.size(); ++position)
        overload.parameters.push_back(letters.type(parameters[position], position, generic, spread));
    }
  }
}

} // namespace krn::frontend
