#include "ir/function.h"

#include "support/diagnostics.h"

#include <llvm/ADT/APFloat.h>

#include <bit>

namespace krn::ir {

void Value::replaceUsesWith(Value *replacement) {
  invariant(replacement->type() == type_, "a value is replaced by one of its own type");
  while (replacement != this && !uses_.empty())
    uses_.back().user->setOperand(uses_.back().index, replacement);
}

int64_t Constant::signedValue(unsigned lane) const { return llvm::SignExtend64(bits(lane), type().bits()); }

double Constant::floatValue(unsigned lane) const {
  if (type().bits() == 64)
    return std::bit_cast<double>(bits(lane));
  if (type().bits() == 32)
    return std::bit_cast<float>(uint32_t(bits(lane)));
  return llvm::APFloat(llvm::APFloat::IEEEhalf(), llvm::APInt(16, bits(lane))).convertToDouble();
}

bool Constant::isSplat() const {
  return llvm::all_of(lanes_, [&](uint64_t lane) { return lane == lanes_.front(); });
}

std::optional<uint64_t> constantBits(const Value *value) {
  const auto *constant = dyn_cast<Constant>(value);
  return constant && constant->isSplat() ? std::optional(constant->bits()) : std::nullopt;
}

} // namespace krn::ir
