// Arithmetic on ids. They have 32 bits, and the limits on a layout keep them from wrapping.
#pragma once

#include "ir/builder.h"

namespace krn::passes {

inline ir::Value *shortId(ir::Builder &builder, ir::Op query, unsigned dimension) {
  return builder.resize(builder.query(query, dimension), ir::I32, ir::Sign::Signed);
}

inline ir::Value *withNumber(ir::Builder &builder, ir::Op op, ir::Value *value, uint64_t number) {
  return builder.apply(op, {value, builder.constant(ir::I32, number)},
                       {.noSignedWrap = ir::info(op).has(ir::Arithmetic)});
}

inline ir::Value *sumOf(ir::Builder &builder, ir::Value *a, ir::Value *b) {
  return builder.apply(ir::Op::Add, {a, b}, {.noSignedWrap = true});
}

/// Takes a number apart into digits of any bases, the lowest first. It divides as seldom as it can, and keeps `plus`
/// out of the divisions, so that the digits of two such sums differ by constants.
class Digits {
public:
  struct Digit {
    ir::Value *value;
    uint64_t base; ///< The value is below this.
  };
  /// The number is the one with these digits, the lowest first, and `plus` on top.
  Digits(ir::Builder &builder, llvm::ArrayRef<Digit> digits, uint64_t plus = 0)
      : builder_(builder), digits_(digits.begin(), digits.end()), plus_(plus) {}

  ir::Value *take(uint64_t base);
  /// Before any is taken: makes the number, without `plus`, stay below `bound`.
  void limit(uint64_t bound);
  /// All that is left, without `plus`.
  Digit joined();

private:
  void joinLowestTwo();

  ir::Builder &builder_;
  llvm::SmallVector<Digit, 3> digits_;
  uint64_t plus_;
};

} // namespace krn::passes
