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

/// Takes `number + plus` apart into digits of any bases, the lowest first. As far as it can, it keeps `plus` out of the
/// divisions, so that the digits of two such sums differ by constants.
class Digits {
public:
  /// The number is at most `highest`.
  Digits(ir::Builder &builder, ir::Value *number, uint64_t highest, uint64_t plus = 0)
      : builder_(builder), number_(number), highest_(highest), plus_(plus) {}

  ir::Value *take(uint64_t base) {
    ir::Value *sum = withNumber(builder_, ir::Op::Add, number_, plus_ % base);
    highest_ = (highest_ + plus_ % base) / base;
    plus_ /= base;
    number_ = highest_ == 0 ? builder_.constant(ir::I32, 0) : withNumber(builder_, ir::Op::UDiv, sum, base);
    return highest_ == 0 ? sum : withNumber(builder_, ir::Op::URem, sum, base);
  }

private:
  ir::Builder &builder_;
  ir::Value *number_;
  uint64_t highest_, plus_;
};

} // namespace krn::passes
