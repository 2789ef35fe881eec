// The types of OpenCL C, and their layout.
#pragma once

#include "frontend/lex/token.h"
#include "ir/type.h"

#include <llvm/ADT/DenseMap.h>

#include <array>
#include <deque>
#include <string>
#include <vector>

namespace krn::frontend {

using ir::Sign;

struct Type;

/// What is said of an object beyond its type. Those of an array are those of its elements.
struct Qualifiers {
  bool isConst : 1 = false, isVolatile : 1 = false, isRestrict : 1 = false;
  bool hasSpace : 1 = false; ///< Whether `space` was written.
  ir::Space space = ir::Space::Private;
  uint16_t align = 0; ///< When not 0, replaces the type's own: from an aligned typedef, or a packed struct.
};

struct QualifiedType {
  const Type *type = nullptr;
  Qualifiers qualifiers;

  const Type *operator->() const { return type; }
  unsigned align() const;
  std::string str() const;
};

struct Field {
  const Identifier *name; ///< Null for an anonymous struct or union.
  QualifiedType type;
  uint64_t offset;
  unsigned align;
};

/// Integers rise in rank, with each unsigned type after its signed one.
enum class Scalar : uint8_t { Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double };
inline constexpr unsigned scalarCount = 12;
inline constexpr unsigned vectorLengths[] = {2, 3, 4, 8, 16};

/// Made by Types, so that equal types are the same object. An enum is its integer type, and functions have no type.
struct Type {
  /// Whatever involves Error has been reported already.
  enum class Kind : uint8_t { Error, Void, Scalar, Vector, Pointer, Array, Struct, Union, Image, Sampler, Event };

  Kind kind = Kind::Error;
  Scalar scalar = Scalar::Bool; ///< Also of a vector's lanes.
  bool isComplete = true;
  bool suitsHost = true; ///< Holds no pointer, bool or opaque value, so that a host can pass it.
  bool hasConstField = false;
  unsigned lanes = 1;
  unsigned depth = 0; ///< How many types lie within one another here.
  unsigned align = 1;
  uint64_t size = 0;
  /// The type of its values. For an array, struct or union, the type in memory of all of its leaves, or else void.
  ir::Type ir;
  const Type *element = nullptr; ///< Of a pointer, array or vector. A scalar is its own.
  Qualifiers pointeeQualifiers;
  uint64_t length = 0; ///< Of an array.
  std::vector<Field> fields;
  std::string name; ///< Of a built-in type; for a struct or union, its tag or first typedef.

  bool is(Kind other) const { return kind == other; }
  bool isError() const { return is(Kind::Error); }
  bool isVoid() const { return is(Kind::Void); }
  bool isScalar() const { return is(Kind::Scalar); } ///< Unlike in C, not a pointer.
  bool isVector() const { return is(Kind::Vector); }
  bool isPointer() const { return is(Kind::Pointer); }
  bool isArray() const { return is(Kind::Array); }
  bool isRecord() const { return is(Kind::Struct) || is(Kind::Union); }
  bool isAggregate() const { return isArray() || isRecord(); }
  bool isHandle() const { return is(Kind::Image) || is(Kind::Sampler); }
  bool isBool() const { return isScalar() && scalar == Scalar::Bool; }
  // These hold for a scalar and for a vector of it.
  bool isArithmetic() const { return isScalar() || isVector(); }
  bool isInteger() const { return isArithmetic() && scalar < Scalar::Half; }
  bool isFloat() const { return isArithmetic() && scalar >= Scalar::Half; }
  bool isSigned() const { return isInteger() && unsigned(scalar) % 2 == 1; }
  Sign sign() const { return Sign(isSigned()); }
  unsigned bits() const { return ir.bits(); } ///< Of one lane.

  QualifiedType pointee() const { return {element, pointeeQualifiers}; }
  /// What lies within all the dimensions of an array. Any other type is its own.
  const Type *withoutArrays() const { return isArray() ? element->withoutArrays() : this; }
  ir::Type inMemory() const { return ir.isBool() ? ir::I8 : ir; }
  /// As a program would write it.
  std::string str() const { return QualifiedType{this}.str(); }
};

inline unsigned QualifiedType::align() const { return qualifiers.align ? qualifiers.align : type->align; }

class Types {
public:
  Types();

  const Type *get(Scalar scalar, unsigned lanes = 1) const { return arithmetic_[unsigned(scalar)][lanes]; }
  const Type *integer(unsigned bits, Sign sign, unsigned lanes = 1) const;
  const Type *image(ir::ImageShape shape, ir::ImageAccess access) const;
  const Type *pointer(QualifiedType pointee);
  /// As a declarator makes one: to `plainSpace`, unless the pointee names a space.
  const Type *plainPointer(QualifiedType pointee);
  const Type *array(const Type *element, uint64_t length);
  const Type *unsizedArray(const Type *element);
  /// A new, incomplete struct or union.
  Type *record(Type::Kind kind, std::string_view name);
  /// Completes a record whose fields have their types and alignments.
  static void layOut(Type &record, unsigned minimumAlign);

  const Type *error, *voidType, *boolean, *intType, *sizeType, *sampler, *event;
  ir::Space plainSpace = ir::Space::Private; ///< What a pointer points to when its declaration names no space.

private:
  Type *add(Type type) { return &storage_.emplace_back(std::move(type)); }
  const Type *addOpaque(Type::Kind kind, ir::Type ir, std::string name);

  std::deque<Type> storage_;
  std::array<std::array<const Type *, 17>, scalarCount> arithmetic_{};
  std::vector<const Type *> images_;
  llvm::DenseMap<std::pair<const Type *, uint64_t>, const Type *> pointers_, arrays_;
};

/// Whether a pointer to `outer` can point to all that one to `inner` can.
inline bool encloses(ir::Space outer, ir::Space inner) {
  return outer == inner || (outer == ir::Space::Generic && inner != ir::Space::Constant);
}
inline bool overlap(ir::Space first, ir::Space second) { return encloses(first, second) || encloses(second, first); }

/// Whether two types differ at most in what may be left unsaid: alignments, and an array's length.
bool areCompatible(const Type *first, const Type *second);

} // namespace krn::frontend
