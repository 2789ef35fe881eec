// A digit that fits into the one that is asked for goes in whole. Otherwise it is joined with those above, and divided.
#include "passes/launch/grid/digits.h"

namespace krn::passes {
using namespace ir;

void Digits::joinLowestTwo() {
  const auto [low, high] = std::pair(digits_[0], digits_[1]);
  digits_.erase(digits_.begin());
  digits_[0] = {sumOf(builder_, withNumber(builder_, Op::Mul, high.value, low.base), low.value), low.base * high.base};
}

Digits::Digit Digits::joined() {
  while (digits_.size() > 1)
    joinLowestTwo();
  return digits_[0];
}

void Digits::limit(uint64_t bound) {
  size_t whole = 0;
  for (; whole + 1 < digits_.size() && bound % digits_[whole].base == 0; ++whole)
    bound /= digits_[whole].base;
  const Digit rest = Digits(builder_, llvm::ArrayRef<Digit>(digits_).drop_front(whole)).joined();
  digits_.resize(whole);
  digits_.push_back({withNumber(builder_, Op::SMin, rest.value, bound - 1), bound});
}

Value *Digits::take(uint64_t base) {
  if (const Digit low = digits_[0]; digits_.size() > 1 && base % low.base == 0 && plus_ % low.base == 0) {
    digits_.erase(digits_.begin());
    plus_ /= low.base;
    return sumOf(builder_, withNumber(builder_, Op::Mul, take(base / low.base), low.base), low.value);
  }
  while (digits_.size() > 1 && (digits_[0].base % base != 0 || plus_ % base != 0))
    joinLowestTwo();
  Digit &lowest = digits_[0];
  Value *sum = withNumber(builder_, Op::Add, lowest.value, plus_ % base);
  lowest.base = (lowest.base - 1 + plus_ % base) / base + 1;
  plus_ /= base;
  lowest.value = lowest.base == 1 ? builder_.constant(I32, 0) : withNumber(builder_, Op::UDiv, sum, base);
  return lowest.base == 1 ? sum : withNumber(builder_, Op::URem, sum, base);
}

} // namespace krn::passes
