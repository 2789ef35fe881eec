// What can be worked out at compile time: arithmetic on the bits of one lane, and addresses of static variables.
#pragma once

#include "frontend/check/tree.h"

#include <llvm/ADT/APInt.h>

namespace krn::frontend {

template <class Number>
bool compare(Operator op, const Number &left, const Number &right) {
  switch (op) {
  case Operator::Equal: return left == right;
  case Operator::NotEqual: return left != right;
  case Operator::Less: return left < right;
  case Operator::Greater: return left > right;
  case Operator::LessEqual: return left <= right;
  default: return left >= right;
  }
}

/// The bits of `value`, rounded to a floating type.
uint64_t floatBits(double value, const Type *type);
uint64_t floatBits(const llvm::APInt &value, Sign sign, const Type *type);
/// A zero of the same sign in place of a denormal float or double.
uint64_t flushDenormal(uint64_t bits, const Type *type);
/// Both types are scalars or pointers.
uint64_t foldConversion(uint64_t bits, const Type *from, const Type *to);
/// A comparison gives 0 or 1, and an integer division by zero gives nothing.
std::optional<uint64_t> foldArithmetic(Operator op, const Type *type, uint64_t left, uint64_t right);

struct StaticAddress {
  const Variable *base; ///< Null when the offset is from a null pointer.
  int64_t offset;
};

/// The value of a pointer, if it is a fixed distance from a variable in constant or global memory, or from null.
std::optional<StaticAddress> staticAddress(const Expression *pointer);

/// The character of a string literal that an lvalue names, if it does.
std::optional<char> literalCharacter(const Expression *lvalue);
/// The steps that initialised this part of a static variable that cannot change, with offsets from its own start.
std::optional<std::vector<Initial>> initialSteps(const Expression *lvalue);

} // namespace krn::frontend
